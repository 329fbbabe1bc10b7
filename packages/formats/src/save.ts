// Note [Save in call order]
// Nothing awaits between the call of `save` and that of `writeFrom`, which joins the tensors'
// queues. So the file holds the tensors as they were at the call, whatever is done to them next.
import { writeFile } from 'node:fs';
import { promisify, types } from 'node:util';
import { checkDType, FerryError, MAX_DIMS, Tensor, writeFrom } from '@tensorferry/core';
import {
  checkOptions,
  isRecord,
  pathOf,
  type Rules,
  showValue,
  TRANSFER_RULES,
  type TransferOptions,
} from './arguments.js';
import {
  byteCount,
  type Metadata,
  type NamedDescription,
  overflows,
  type TensorDescription,
  totalBytes,
} from './format.js';
import { writerFor } from './formats.js';
import { attribute, invalid, quote, showShape } from './messages.js';
import { replaceFile } from './replace-file.js';

/** A tensor that is made only when its turn comes, and disposed once it is written. */
export interface LazyTensor extends TensorDescription {
  read(): Tensor | Promise<Tensor>;
}

export interface SaveOptions extends TransferOptions {
  /** Added to the default, `{ format: 'pt' }`. */
  readonly metadata?: Metadata | undefined;
}

type Savable = Tensor | LazyTensor;

interface Item extends NamedDescription {
  readonly value: Savable;
}

const RULES: Rules<SaveOptions> = {
  metadata: [
    'a record of strings',
    (value) => isRecord(value) && Object.values(value).every((text) => typeof text === 'string'),
  ],
  ...TRANSFER_RULES,
};

/**
 * Writes tensors or views, from any devices, in the format that the extension names. The path holds
 * its old file until the whole new one is on the disk.
 */
export async function save(
  path: string | URL,
  tensors: ReadonlyMap<string, Savable> | Readonly<Record<string, Savable>>,
  options: SaveOptions = {},
): Promise<void> {
  const file = pathOf(path);
  try {
    if (file === undefined) throw invalid(`expected a path or a file URL, not ${showValue(path)}`);
    checkOptions(options, RULES);
    options.signal?.throwIfAborted();
    const items = listItems(tensors);
    const { header, positions } = writerFor(file)(items, options.metadata ?? {});
    const write = async (fd: number) => {
      await writeItems(fd, items, positions, options);
      await promisify(writeFile)(fd, header);
    };
    await replaceFile(file, write, options.signal);
  } catch (error) {
    throw attribute(error, 'save', file);
  }
}

function listItems(tensors: unknown): Item[] {
  if (!types.isMap(tensors) && !isRecord(tensors)) {
    throw invalid(`expected a Map or a record of named tensors, not ${showValue(tensors)}`);
  }
  const pairs: [unknown, unknown][] = types.isMap(tensors) ? [...tensors] : Object.entries(tensors);
  return pairs.map(([name, value]) => {
    if (typeof name !== 'string') throw invalid(`names must be strings, not ${showValue(name)}`);
    if (value instanceof Tensor) return { name, value, shape: value.shape, dtype: value.dtype };
    if (!isLazy(value)) {
      const expected = 'a tensor or { shape, dtype, read() }';
      throw invalid(`${quote(name)} must be ${expected}, not ${showValue(value)}`);
    }
    return { name, value, ...checkLazy(quote(name), value) };
  });
}

function isLazy(value: unknown): value is LazyTensor {
  return value instanceof Object && 'read' in value && typeof value.read === 'function';
}

function checkLazy(subject: string, { shape, dtype }: LazyTensor): TensorDescription {
  checkDType(subject, dtype);
  const sizes = Array.isArray(shape) && shape.length <= MAX_DIMS ? [...shape] : undefined;
  if (!sizes?.every((size) => Number.isInteger(size) && size >= 0) || overflows({ shape, dtype })) {
    throw invalid(`${subject} needs a shape of up to ${MAX_DIMS} sizes, and under 2^53 bytes`);
  }
  return { shape: sizes, dtype };
}

async function writeItems(
  fd: number,
  items: readonly Item[],
  positions: readonly number[],
  { signal, onProgress }: TransferOptions,
): Promise<void> {
  const total = totalBytes(items);
  const after = (written: number) => ({
    signal,
    onProgress: onProgress && ((done: number) => onProgress(written + done, total)),
  });
  const ready = items
    .flatMap(({ value }, index) =>
      value instanceof Tensor ? { tensor: value, position: positions[index] } : [],
    )
    .sort((a, b) => a.position - b.position);
  let written = totalBytes(ready.map(({ tensor }) => tensor));
  // See Note [Save in call order].
  await writeFrom(ready, fd, after(0));

  for (const [index, item] of items.entries()) {
    if (item.value instanceof Tensor) continue;
    signal?.throwIfAborted();
    const tensor = await item.value.read();
    if (!(tensor instanceof Tensor)) {
      throw invalid(`read() of ${quote(item.name)} must give a tensor, not ${showValue(tensor)}`);
    }
    try {
      checkAsDeclared(item, tensor);
      await writeFrom([{ tensor, position: positions[index] }], fd, after(written));
    } finally {
      tensor.dispose();
    }
    written += byteCount(item);
  }
}

function checkAsDeclared(item: Item, tensor: Tensor): void {
  const [declared, given] = [item, tensor].map(
    ({ dtype, shape }) => `${dtype} ${showShape(shape)}`,
  );
  if (declared === given) return;
  throw new FerryError(
    item.dtype === tensor.dtype ? 'SHAPE_MISMATCH' : 'INVALID_ARGUMENT',
    `${quote(item.name)} is declared as ${declared}, but read() gave ${given}; make them agree`,
  );
}
