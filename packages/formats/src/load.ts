import {
  checkDType,
  Device,
  type DeviceLike,
  type DType,
  dtypeWidth,
  isFloat,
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
} from './format.js';
import { readerFor } from './formats.js';
import { attribute } from './messages.js';
import { readTensors } from './read-tensors.js';
import { openSource, type Source } from './source.js';
import { isStored, type StoredTensor } from './stored.js';
import { mapLeaves } from './tree.js';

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
  const requests = Array.from(contents.tensors, ([name, stored]) => ({
    stored,
    ...chooseTarget(name, stored.description, options),
  }));
  const owners = await readTensors(requests, { signal, onProgress, maxBytes });
  const dispose = () => {
    for (const owner of owners) owner.dispose();
  };
  const tensors = new Map(
    Array.from(contents.tensors.keys(), (name, index) => [name, owners[index]]),
  );
  const value = contents.tree
    ? fillTree(
        contents.tree.root,
        new Map(requests.map(({ stored }, index) => [stored, owners[index]])),
      )
    : Object.fromEntries(tensors);
  return { tensors, metadata: contents.metadata, value, dispose, [Symbol.dispose]: dispose };
}

const fillTree = (root: unknown, loaded: Map<StoredTensor, Tensor>) =>
  mapLeaves(root, isStored, (stored) => loaded.get(stored));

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
