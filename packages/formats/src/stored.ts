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

/** A view that has been checked. Tensors that are alike share one, since most of a file's are. */
class Geometry {
  readonly view: StoredView;
  readonly strides: readonly number[];
  readonly offset: number;
  readonly end: number;
  readonly isRowMajor: boolean;
  readonly description: TensorDescription;

  constructor(subject: string, view: StoredView) {
    const { shape, dtype, quantization, offset = 0 } = view;
    checkDescription(subject, view);
    const packed = rowMajorStrides(shape);
    const strides = view.strides ?? packed;
    if (strides.length !== shape.length || !strides.every(isCount) || !isCount(offset)) {
      throw badFile(`${subject} needs an offset and ${shape.length} strides, none below 0`);
    }
    const empty = shape.includes(0);
    this.view = { shape, dtype, strides: view.strides, offset };
    this.strides = empty ? packed : strides;
    this.offset = empty ? 0 : offset;
    this.end = empty ? 0 : shape.reduce((end, n, dim) => end + (n - 1) * strides[dim], offset + 1);
    this.isRowMajor = sameNumbers(this.strides, packed);
    const frozen = Object.freeze([...shape]);
    this.description = Object.freeze(
      quantization ? { shape: frozen, dtype, quantization } : { shape: frozen, dtype },
    );
  }

  describes({ shape, dtype, strides, offset = 0, quantization }: StoredView): boolean {
    const own = this.view;
    return (
      dtype === own.dtype &&
      offset === own.offset &&
      quantization === this.description.quantization &&
      sameNumbers(shape, own.shape) &&
      sameNumbers(strides, own.strides)
    );
  }
}

/** A prime, so that sizes that are powers of two spread out. */
const RECENT_GEOMETRIES = 251;
const recent: (Geometry | undefined)[] = Array.from({ length: RECENT_GEOMETRIES });

function geometryOf(subject: string, view: StoredView): Geometry {
  let hash = view.dtype.length;
  for (const size of view.shape) hash = (Math.imul(hash, 31) + size) >>> 0;
  const known = recent[hash % RECENT_GEOMETRIES];
  if (known?.describes(view)) return known;
  const made = new Geometry(subject, view);
  recent[hash % RECENT_GEOMETRIES] = made;
  return made;
}

const sameNumbers = (a: readonly number[] | undefined, b: readonly number[] | undefined) =>
  a === b || (a?.length === b?.length && a?.every((value, at) => value === b?.[at]) === true);

export class StoredTensor {
  readonly storage: StoredBytes;
  readonly #geometry: Geometry;

  /** Checks that the view lies within its file. `subject` starts the message if it does not. */
  constructor(subject: string, storage: StoredBytes, view: StoredView) {
    this.storage = storage;
    this.#geometry = geometryOf(subject, view);
    checkBounds(subject, storage, this.end * dtypeWidth(this.dtype));
  }

  get dtype(): DType {
    return this.#geometry.view.dtype;
  }

  get shape(): readonly number[] {
    return this.#geometry.view.shape;
  }

  get strides(): readonly number[] {
    return this.#geometry.strides;
  }

  /** The elements lie in [offset, end) of the storage. Both are 0 if there are none. */
  get offset(): number {
    return this.#geometry.offset;
  }

  get end(): number {
    return this.#geometry.end;
  }

  /** Even in its dimensions of size 1. */
  get hasRowMajorStrides(): boolean {
    return this.#geometry.isRowMajor;
  }

  /** What users are told. */
  get description(): TensorDescription {
    return this.#geometry.description;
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

export const isCount = (value: number) => Number.isSafeInteger(value) && value >= 0;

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
