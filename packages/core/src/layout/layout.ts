import { checkCount, checkInteger } from '../checks.js';

import { FerryError, invalid, show, showList } from '../errors.js';

export const MAX_DIMS = 32;

/** Where a tensor's elements lie in its storage, counted in elements. It never changes. */
export class Layout {
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  readonly offset: number;
  readonly numel: number;
  /** The elements lie in [start, end), which is empty if there are none. */
  readonly start: number;
  readonly end: number;
  readonly rowMajor: boolean;
  /** Of the shape and strides, to find a plan by. */
  readonly hash: number;
  #publicShape: readonly number[] | undefined;
  #publicStrides: readonly number[] | undefined;

  constructor(shape: readonly number[], strides: readonly number[], offset: number) {
    let numel = 1;
    let start = offset;
    let end = offset + 1;
    let rowMajor = true;
    let hash = 0;
    for (let dim = shape.length - 1; dim >= 0; dim--) {
      const size = shape[dim];
      const stride = strides[dim];
      if (size !== 1 && stride !== numel) rowMajor = false;
      if (stride < 0) start += (size - 1) * stride;
      else end += (size - 1) * stride;
      numel *= size;
      hash = (Math.imul(hash, 8191) + Math.imul(size, 127) + stride) & 0xfffffff;
    }
    this.shape = shape;
    this.strides = strides;
    this.offset = offset;
    this.numel = numel;
    this.hash = hash;
    this.start = numel === 0 ? 0 : start;
    this.end = numel === 0 ? 0 : end;
    this.rowMajor = rowMajor || numel === 0;
  }

  static rowMajor(shape: readonly number[], offset = 0): Layout {
    return new Layout(shape, rowMajorStrides(shape), offset);
  }

  // Users get frozen copies: the bounds were checked against these numbers, and frozen arrays are slow.
  get publicShape(): readonly number[] {
    this.#publicShape ??= Object.freeze([...this.shape]);
    return this.#publicShape;
  }

  get publicStrides(): readonly number[] {
    this.#publicStrides ??= Object.freeze([...this.strides]);
    return this.#publicStrides;
  }

  toString(): string {
    return `shape ${showList(this.shape)}, strides ${showList(this.strides)}, offset ${this.offset}`;
  }
}

export function rowMajorStrides(shape: readonly number[]): number[] {
  const strides = shape.slice();
  for (let dim = shape.length - 1, stride = 1; dim >= 0; dim--) {
    strides[dim] = stride;
    stride *= shape[dim] || 1;
  }
  return strides;
}

/** Strides with no gaps for the dimensions in `order`, innermost first. The others get 0. */
export function packedStrides(shape: readonly number[], order: readonly number[]): number[] {
  const strides = shape.map(() => 0);
  let stride = 1;
  for (const dim of order) {
    strides[dim] = stride;
    stride *= shape[dim] || 1;
  }
  return strides;
}

/** The dimensions in memory order. */
export const innermostFirst = (strides: readonly number[]): number[] =>
  strides.map((_, dim) => dim).sort((a, b) => Math.abs(strides[a]) - Math.abs(strides[b]) || b - a);

export function sameNumbers(a: readonly number[], b: readonly number[]): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}

/** Returns a private copy, so that the caller cannot change what was checked. */
export function checkIntegers(operation: string, name: string, list: readonly number[]): number[] {
  if (!Array.isArray(list)) {
    throw invalid(operation, `${name} must be an array of integers, not ${show(list)}`);
  }
  checkRank(operation, list.length);
  // `slice` is many times slower on a frozen array, such as a tensor's shape.
  const copy: number[] = [...list];
  for (let dim = 0; dim < copy.length; dim++) {
    if (!Number.isSafeInteger(copy[dim])) checkInteger(operation, `${name}[${dim}]`, copy[dim]);
  }
  return copy;
}

export function checkRank(operation: string, rank: number): void {
  if (rank > MAX_DIMS) throw invalid(operation, `${rank} dimensions; the limit is ${MAX_DIMS}`);
}

export function checkShape(operation: string, shape: readonly number[], width: number): number[] {
  const sizes = checkIntegers(operation, 'shape', shape);
  let nbytes = width;
  for (let dim = 0; dim < sizes.length; dim++) {
    if (sizes[dim] < 0) checkCount(operation, `shape[${dim}]`, sizes[dim]);
    nbytes *= sizes[dim] || 1;
  }
  if (nbytes > Number.MAX_SAFE_INTEGER) {
    throw invalid(operation, `shape ${showList(sizes)} is past the limit of 2^53 - 1 bytes`);
  }
  return sizes;
}

export function checkStrided(
  operation: string,
  shape: readonly number[],
  strides: readonly number[],
  offset: number,
  width: number,
): Layout {
  const sizes = checkShape(operation, shape, width);
  const steps = checkIntegers(operation, 'strides', strides);
  if (steps.length !== sizes.length) {
    throw invalid(
      operation,
      `shape ${showList(sizes)} needs a stride each, not ${showList(steps)}`,
    );
  }
  return new Layout(sizes, steps, checkCount(operation, 'offset', offset));
}

export function checkBounds(
  operation: string,
  layout: Layout,
  width: number,
  nbytes: number,
): void {
  if (layout.start >= 0 && layout.end * width <= nbytes) return;
  throw new FerryError(
    'OUT_OF_BOUNDS',
    `${operation}: a view of ${layout} spans bytes ${layout.start * width} to ` +
      `${layout.end * width}, but its storage has ${nbytes}; use a smaller view or a larger storage`,
  );
}
