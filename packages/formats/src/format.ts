// What `load`, `open` and `save` need from a format. A format only says where tensors lie in a file:
// core moves the bytes, so no format knows about devices.
import { type DType, dtypeWidth, type FileEntry } from '@tensorferry/core';
import type { Item } from './item.js';
import type { Source } from './source.js';
import type { StoredTensor } from './stored.js';

export const FORMAT_NAMES = ['safetensors', 'pytorch', 'npy', 'npz', 'gguf'] as const;
export type FormatName = (typeof FORMAT_NAMES)[number];

export const MAX_HEADER_BYTES = 100_000_000;

/** Only GGUF has values that are not strings. */
export type MetadataValue = string | number | bigint | boolean | readonly MetadataValue[];
export type Metadata = Readonly<Record<string, MetadataValue>>;
export type TextMetadata = Readonly<Record<string, string>>;

export interface TensorDescription {
  readonly shape: readonly number[];
  readonly dtype: DType;
  /** GGUF's name for a block format, such as `'Q4_K'`. The tensor is then its raw blocks. */
  readonly quantization?: string;
}

/** What a file holds. */
export interface Contents {
  /** By flat name. One tensor may have several. */
  readonly tensors: ReadonlyMap<string, StoredTensor>;
  readonly metadata: Metadata;
  /** A tree whose tensors are those above. Without it, the value is a record of them by name. */
  readonly tree?: { readonly root: unknown };
}

export type Reader = (source: Source) => Promise<Contents>;

/** What a user asked to save. */
export interface Cargo {
  /** The user's tree, with an `Item` in place of each tensor. */
  readonly root: unknown;
  /** Every place of a tensor in the tree, by flat name. */
  readonly tensors: readonly NamedItem[];
  readonly metadata: TextMetadata;
}

export type NamedItem = readonly [name: string, item: Item];

/** An item's elements, row-major and little-endian, from a byte of the file on. */
export interface Placement {
  readonly item: Item;
  readonly position: number;
  /** What comes just before it. In a format with checksums, every placement has one. */
  readonly header?: FileEntry['header'];
}

/** Bytes that are no tensor's, such as a header. */
export interface Frame {
  readonly bytes: Uint8Array;
  readonly position: number;
}

export interface FileLayout {
  readonly placements: readonly Placement[];
  /** Called once every `header` has been made. Gaps that nothing covers hold zeros. */
  frames(): Iterable<Frame>;
}

/** Refuses whatever the format cannot hold, before anything is written. */
export type Writer = (cargo: Cargo) => FileLayout;

export function byteCount({ shape, dtype }: TensorDescription): number {
  let nbytes = dtypeWidth(dtype);
  for (let dim = 0; dim < shape.length; dim++) nbytes *= shape[dim];
  return nbytes;
}

export function totalBytes(tensors: readonly TensorDescription[]): number {
  return tensors.reduce((total, tensor) => total + byteCount(tensor), 0);
}

/** Empty dimensions count as 1, since the strides of an empty tensor must be exact too. */
export function overflows({ shape, dtype }: TensorDescription): boolean {
  let nbytes = dtypeWidth(dtype);
  for (let dim = 0; dim < shape.length; dim++) nbytes *= shape[dim] || 1;
  return !Number.isSafeInteger(nbytes);
}

export function rowMajorStrides(shape: readonly number[]): number[] {
  const strides = [...shape];
  for (let dim = shape.length - 1, stride = 1; dim >= 0; dim--) {
    strides[dim] = stride;
    stride *= shape[dim] || 1;
  }
  return strides;
}

export function isRowMajor(shape: readonly number[], strides: readonly number[]): boolean {
  for (let dim = shape.length - 1, stride = 1; dim >= 0; stride *= shape[dim--] || 1) {
    if (shape[dim] !== 1 && strides[dim] !== stride) return false;
  }
  return true;
}

export const columnMajorStrides = (shape: readonly number[]): number[] =>
  rowMajorStrides(shape.toReversed()).reverse();

export const roundUp = (value: number, multiple: number): number =>
  Math.ceil(value / multiple) * multiple;
