// Checks are written once against this, and run with blocking calls or with their Async twins.
// Either way a call takes its place in the order of calls before it returns.
import {
  cat,
  catAsync,
  copyAll,
  copyAllAsync,
  moveAll,
  moveAllAsync,
  type Scalar,
  type ScaleOptions,
  stack,
  stackAsync,
  type Tensor,
  type ToOptions,
} from '@tensorferry/core';

export interface Mode {
  readonly name: 'blocking' | 'async';
  copy(dst: Tensor, src: Tensor, options?: ScaleOptions): Promise<unknown>;
  fill(dst: Tensor, value: Scalar): Promise<unknown>;
  to(src: Tensor, options: ToOptions): Promise<Tensor>;
  copyAll(pairs: [dst: Tensor, src: Tensor][]): Promise<unknown>;
  moveAll(tensors: Tensor[], options: ToOptions): Promise<Tensor[]>;
  cat(tensors: Tensor[], dim: number, options: ToOptions): Promise<Tensor>;
  stack(tensors: Tensor[], dim: number, options: ToOptions): Promise<Tensor>;
  resize(tensor: Tensor, shape: readonly number[]): Promise<unknown>;
  read(src: Tensor): Promise<Uint8Array>;
  /** Waits for a stream or an event. */
  finish(work: { synchronize(): void; synchronizeAsync(): Promise<void> }): Promise<void>;
}

export const BLOCKING: Mode = {
  name: 'blocking',
  copy: async (dst, src, options) => dst.copyFrom(src, options),
  fill: async (dst, value) => dst.fill(value),
  to: async (src, options) => src.to(options),
  copyAll: async (pairs) => copyAll(pairs),
  moveAll: async (tensors, options) => moveAll(tensors, options),
  cat: async (tensors, dim, options) => cat(tensors, dim, options),
  stack: async (tensors, dim, options) => stack(tensors, dim, options),
  resize: async (tensor, shape) => tensor.resize(shape),
  read: async (src) => src.toBytes(),
  finish: async (work) => work.synchronize(),
};

export const ASYNC: Mode = {
  name: 'async',
  copy: (dst, src, options) => dst.copyFromAsync(src, options),
  fill: (dst, value) => dst.fillAsync(value),
  to: (src, options) => src.toAsync(options),
  copyAll: copyAllAsync,
  moveAll: moveAllAsync,
  cat: catAsync,
  stack: stackAsync,
  resize: (tensor, shape) => tensor.resizeAsync(shape),
  read: (src) => src.toBytesAsync(),
  finish: (work) => work.synchronizeAsync(),
};
