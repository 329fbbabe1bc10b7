import {
  checkDType,
  Device,
  type DeviceLike,
  type DType,
  dtypeWidth,
  emptyAll,
  isFloat,
  readInto,
  type Tensor,
} from '@tensorferry/core';
import {
  checkOptions,
  pathOf,
  type Rules,
  TRANSFER_RULES,
  type TransferOptions,
} from './arguments.js';
import {
  type Contents,
  FORMAT_NAMES,
  type FormatName,
  type Metadata,
  type TensorDescription,
  totalBytes,
} from './format.js';
import { readerFor } from './formats.js';
import { attribute, invalid } from './messages.js';
import { openSource, type Source } from './source.js';

/** Chooses for one tensor, as the file describes it. Undefined takes the default. */
type Chooser<Choice> = (name: string, description: TensorDescription) => Choice | undefined;

export interface LoadOptions extends TransferOptions {
  /** The default is `'cpu'`. `'meta'` reads the header alone. */
  readonly device?: DeviceLike | Chooser<DeviceLike> | undefined;
  /** A plain dtype casts only floats of 16 bits or more. A function may cast any tensor. */
  readonly dtype?: DType | Chooser<DType> | undefined;
  /** The formats allowed. The default is all of them. */
  readonly format?: FormatName | readonly FormatName[] | undefined;
  /** Caps the tensors' bytes after casts. The default is 64 times the file, and at least 1 GiB. */
  readonly maxBytes?: number | undefined;
}

/** Owns its tensors, and belongs to no `scope`. */
export interface Checkpoint extends Disposable {
  /** In the order of the file's header. */
  readonly tensors: Map<string, Tensor>;
  readonly metadata: Metadata;
  /** The file's own structure. For safetensors, a record of the same tensors by name. */
  readonly value: unknown;
  /** Disposes every tensor that was loaded. To keep one, `retain()` it first. */
  dispose(): void;
}

interface Target extends TensorDescription {
  readonly device: DeviceLike;
}

const RULES: Rules<LoadOptions> = {
  device: [
    'a device, its name or a function',
    (value) => value instanceof Device || typeof value === 'string' || typeof value === 'function',
  ],
  dtype: ['a dtype or a function', (value) => ['string', 'function'].includes(typeof value)],
  format: [
    `one or more of ${FORMAT_NAMES.join(', ')}`,
    (value) => [value].flat().every((name) => FORMAT_NAMES.some((known) => known === name)),
  ],
  maxBytes: ['a number of bytes', (value) => typeof value === 'number' && value >= 0],
  ...TRANSFER_RULES,
};

/** Reads a file's tensors onto any device. They do not depend on the file afterwards. */
export async function load(
  pathOrBytes: string | URL | ArrayBufferView | ArrayBufferLike,
  options: LoadOptions = {},
): Promise<Checkpoint> {
  try {
    checkOptions(options, RULES);
    if (typeof options.dtype === 'string') checkDType('dtype', options.dtype);
    options.signal?.throwIfAborted();
    // Copied, so that a caller may change the options for its next call without awaiting this one.
    return await loadFrom(pathOrBytes, { ...options });
  } catch (error) {
    throw attribute(error, 'load', pathOf(pathOrBytes));
  }
}

async function loadFrom(input: unknown, options: LoadOptions): Promise<Checkpoint> {
  const source = await openSource(input);
  try {
    const read = await readerFor(source, [options.format ?? FORMAT_NAMES].flat());
    return await loadContents(await read(source), source, options);
  } finally {
    await source.close();
  }
}

async function loadContents(
  contents: Contents,
  source: Source,
  options: LoadOptions,
): Promise<Checkpoint> {
  const { signal, onProgress, maxBytes = Math.max(2 ** 30, 64 * source.size) } = options;
  const stored = [...contents.tensors];
  const targets = stored.map(([name, description]) => chooseTarget(name, description, options));
  const needed = totalBytes(targets.filter(({ device }) => String(device) !== 'meta'));
  if (needed > maxBytes) {
    throw invalid(`the tensors take ${needed} bytes; raise maxBytes from ${maxBytes} to allow it`);
  }
  signal?.throwIfAborted();

  const owners = await emptyAll(targets);
  const dispose = () => {
    for (const owner of owners) owner.dispose();
  };
  try {
    const entries = stored
      .map(([, { position, dtype }], index) => ({ tensor: owners[index], position, dtype }))
      .sort((a, b) => a.position - b.position);
    await readInto(entries, source.handle, { signal, onProgress });
    signal?.throwIfAborted();
  } catch (error) {
    dispose();
    throw error;
  }
  const tensors = new Map(stored.map(([name], index) => [name, owners[index]]));
  const value = Object.fromEntries(tensors);
  return { tensors, metadata: contents.metadata, value, dispose, [Symbol.dispose]: dispose };
}

function chooseTarget(name: string, stored: TensorDescription, options: LoadOptions): Target {
  const description = { shape: Object.freeze(stored.shape), dtype: stored.dtype };
  const device =
    typeof options.device === 'function' ? options.device(name, description) : options.device;
  const dtype = chooseDType(name, description, options.dtype) ?? stored.dtype;
  return { shape: stored.shape, dtype: checkDType('dtype', dtype), device: device ?? 'cpu' };
}

function chooseDType(name: string, stored: TensorDescription, wish: LoadOptions['dtype']) {
  if (typeof wish === 'function') return wish(name, stored);
  // Integers are indices or packed weights, and narrower floats mean nothing without their scales.
  return isFloat(stored.dtype) && dtypeWidth(stored.dtype) >= 2 ? wish : undefined;
}
