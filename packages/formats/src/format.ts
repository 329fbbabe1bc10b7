// What `load` and `save` need from a format. A format only says where tensors lie in a file:
// core moves the bytes, so no format knows about devices.
import { type DType, dtypeWidth } from '@tensorferry/core';
import type { Source } from './source.js';

export const FORMAT_NAMES = ['safetensors', 'pytorch', 'npy', 'npz', 'gguf'] as const;
export type FormatName = (typeof FORMAT_NAMES)[number];

export type Metadata = Readonly<Record<string, string>>;

export interface TensorDescription {
  readonly shape: readonly number[];
  readonly dtype: DType;
}

export interface StoredTensor extends TensorDescription {
  /** The byte at which the tensor starts. */
  readonly position: number;
}

/** What a file holds, checked against its size. */
export interface Contents {
  readonly tensors: ReadonlyMap<string, StoredTensor>;
  readonly metadata: Metadata;
}

export type Reader = (source: Source) => Promise<Contents>;

/** A file to be written: its first bytes, and where each of the given tensors goes after them. */
export interface FileLayout {
  readonly header: Uint8Array;
  readonly positions: readonly number[];
}

export interface NamedDescription extends TensorDescription {
  readonly name: string;
}

/** Refuses whatever the format cannot hold, before anything is written. */
export type Writer = (tensors: readonly NamedDescription[], metadata: Metadata) => FileLayout;

export function byteCount({ shape, dtype }: TensorDescription): number {
  return shape.reduce((bytes, size) => bytes * size, dtypeWidth(dtype));
}

export function totalBytes(tensors: readonly TensorDescription[]): number {
  return tensors.reduce((total, tensor) => total + byteCount(tensor), 0);
}

/** Empty dimensions count as 1, since the strides of an empty tensor must be exact too. */
export function overflows({ shape, dtype }: TensorDescription): boolean {
  return !Number.isSafeInteger(byteCount({ shape: shape.map((size) => size || 1), dtype }));
}
