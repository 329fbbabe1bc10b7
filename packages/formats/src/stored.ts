// Tensors as they lie in a file: strided views of storages, as in memory.
import { type ByteReader, type DType, dtypeWidth, MAX_DIMS } from '@tensorferry/core';
import { overflows, rowMajorStrides, type TensorDescription } from './format.js';
import { badFile, showShape, unsupported } from './messages.js';
import type { Source } from './source.js';

/** Bytes that can only be read from their start, such as a deflated member of a zip. */
export interface Stream {
  readonly size: number;
  /** Starts again on each call. */
  open(): StreamReader;
}

export interface StreamReader extends ByteReader {
  close(): void | Promise<void>;
}

/** Tensors that have the same one of these objects are tied. */
export interface StoredBytes {
  readonly source: Source | Stream;
  readonly position: number;
  readonly nbytes: number;
  readonly byteOrder?: 'little' | 'big';
}

export interface StoredView extends TensorDescription {
  /** In elements, and never negative. The default is row-major. */
  readonly strides?: readonly number[] | undefined;
  /** In elements, from the start of the storage. */
  readonly offset?: number | undefined;
}

export class StoredTensor {
  readonly storage: StoredBytes;
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  /** The elements lie in [offset, end) of the storage. Both are 0 if there are none. */
  readonly offset: number;
  readonly end: number;
  /** What users are told. */
  readonly description: TensorDescription;

  /** Checks that the view lies within its file. `subject` starts the message if it does not. */
  constructor(subject: string, storage: StoredBytes, view: StoredView) {
    const { dtype, quantization, offset = 0 } = view;
    const shape = [...view.shape];
    checkDescription(subject, view);
    const strides = view.strides ?? rowMajorStrides(shape);
    if (strides.length !== shape.length || !strides.every(isCount) || !isCount(offset)) {
      throw badFile(`${subject} needs an offset and ${shape.length} strides, none below 0`);
    }
    const empty = shape.includes(0);
    this.storage = storage;
    this.dtype = dtype;
    this.shape = shape;
    this.strides = empty ? rowMajorStrides(shape) : strides;
    this.offset = empty ? 0 : offset;
    this.end = empty ? 0 : shape.reduce((end, n, dim) => end + (n - 1) * strides[dim], offset + 1);
    this.description = Object.freeze({
      shape: Object.freeze([...shape]),
      dtype,
      ...(quantization && { quantization }),
    });
    checkBounds(subject, storage, this.end * dtypeWidth(dtype));
  }
}

export const isStored = (value: unknown): value is StoredTensor => value instanceof StoredTensor;

/** Lends what `readInto` takes. It calls `use` before it returns. */
export async function readFrom(
  source: Source | Stream,
  use: (from: Source['handle'] | ByteReader) => Promise<void>,
): Promise<void> {
  if ('handle' in source) return use(source.handle);
  const reader = source.open();
  try {
    await use(reader);
  } finally {
    await reader.close();
  }
}

const isCount = (value: number) => Number.isSafeInteger(value) && value >= 0;

export function checkDescription(subject: string, description: TensorDescription): void {
  const { shape } = description;
  if (shape.length > MAX_DIMS) {
    throw unsupported(
      `${subject} has ${shape.length} dimensions; reshape it to ${MAX_DIMS} or fewer`,
    );
  }
  if (!shape.every((size) => Number.isInteger(size) && size >= 0)) {
    throw badFile(`${subject} needs a shape of whole numbers, none below 0`);
  }
  if (overflows(description)) {
    throw badFile(`${subject} has shape ${showShape(shape)}, whose size overflows 2^53 - 1 bytes`);
  }
}

function checkBounds(subject: string, storage: StoredBytes, reach: number): void {
  const { source, position, nbytes } = storage;
  if (reach > nbytes) {
    throw badFile(`${subject} reaches byte ${reach} of a storage that has ${nbytes}`);
  }
  if (!isCount(position) || !(position + nbytes <= source.size)) {
    const sizes = `it has ${source.size} bytes, and ${subject} ends at ${position + nbytes}`;
    throw badFile(`the file is cut short: ${sizes}`);
  }
}
