import { type DType, dtypeWidth, type Tensor } from '@tensorferry/core';

/** Elements within a buffer. Strides and the offset count elements. */
export interface View {
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  readonly offset: number;
}

/** Lies before and after each view, and keeps the buffer's alignment. */
const GUARD_BYTES = 256;

export const countOf = (shape: readonly number[]): number =>
  shape.reduce((product, size) => product * size, 1);

/** How far a view reaches below or above its index 0. */
const reach = (shape: readonly number[], strides: readonly number[], sign: 1 | -1): number =>
  shape.reduce(
    (sum, size, dim) => sum + Math.max(size - 1, 0) * Math.max(sign * strides[dim], 0),
    0,
  );

/** A view whose lowest element lies `shift` elements past the guard bytes. */
export function guarded(
  dtype: DType,
  shape: readonly number[],
  strides: readonly number[],
  shift = 0,
): View {
  const offset = GUARD_BYTES / dtypeWidth(dtype) + shift + reach(shape, strides, -1);
  return { dtype, shape, strides, offset };
}

export const run = (dtype: DType, length: number, shift = 0): View =>
  guarded(dtype, [length], [1], shift);

export const rows = (dtype: DType, height: number, width: number): View =>
  guarded(dtype, [height, width], [width, 1]);

export const columns = (dtype: DType, height: number, width: number): View =>
  guarded(dtype, [height, width], [1, height]);

/** The size of a buffer for the view and its guard bytes, which suits any dtype. */
export function bufferBytes({ dtype, shape, strides, offset }: View): number {
  const end = (offset + reach(shape, strides, 1) + 1) * dtypeWidth(dtype);
  return Math.ceil(end / 16) * 16 + GUARD_BYTES;
}

export const viewIn = (buffer: Tensor, { dtype, shape, strides, offset }: View): Tensor =>
  buffer.bitcast(dtype).asStrided(shape, strides, offset);

export const positionOf = ({ dtype, offset }: View): number => offset * dtypeWidth(dtype);

export const offsetOf = ({ strides, offset }: View, index: readonly number[]): number =>
  index.reduce((sum, step, dim) => sum + step * strides[dim], offset);

/** The index of the element at an offset, if the view has one there. */
export function indexAt(view: View, offset: number, dim = 0): number[] | undefined {
  if (dim === view.shape.length) return offset === view.offset ? [] : undefined;
  for (let step = 0; step < view.shape[dim]; step++) {
    const rest = indexAt(view, offset - step * view.strides[dim], dim + 1);
    if (rest) return [step, ...rest];
  }
  return undefined;
}

export const showList = (values: readonly number[]): string => `[${values.join(', ')}]`;

export const showView = ({ dtype, shape, strides, offset }: View): string =>
  `${dtype}, shape ${showList(shape)}, strides ${showList(strides)}, offset ${offset}`;
