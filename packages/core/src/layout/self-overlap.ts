import { innermostFirst } from './layout.js';

/**
 * How many of the dimensions in `order` (innermost first) interleave: each later one steps over
 * the whole of those before it.
 */
export function interleavedDims(
  shape: readonly number[],
  strides: readonly number[],
  order: readonly number[],
): number {
  let interleaved = 0;
  let extent = 1;
  order.forEach((dim, position) => {
    const stride = Math.abs(strides[dim]);
    if (stride < extent) interleaved = position + 1;
    extent += (shape[dim] - 1) * stride;
  });
  return interleaved;
}

/** Interleaved elements that span more than this cannot be checked quickly, and count as overlapping. */
const LARGEST_CHECKED = 2 ** 32;

/** Whether two indices name one element. Takes a plan's side: no size under 2, no negative stride. */
export function overlapsItself(shape: readonly number[], strides: readonly number[]): boolean {
  const order = innermostFirst(strides);
  const dims = order.slice(0, interleavedDims(shape, strides, order));
  if (dims.length === 0) return false;
  const count = dims.reduce((product, dim) => product * shape[dim], 1);
  const extent = dims.reduce((sum, dim) => sum + (shape[dim] - 1) * strides[dim], 1);
  if (count > extent || strides.includes(0)) return true;

  // Only asStrided gets this far, and no formula answers for it: mark every element.
  if (extent > LARGEST_CHECKED) return true;
  const seen = new Uint8Array(Math.ceil(extent / 8));
  const visit = (depth: number, offset: number): boolean => {
    if (depth < 0) {
      const byte = Math.floor(offset / 8);
      const before = seen[byte];
      seen[byte] |= 1 << (offset % 8);
      return seen[byte] === before;
    }
    for (let index = 0; index < shape[dims[depth]]; index++) {
      if (visit(depth - 1, offset + index * strides[dims[depth]])) return true;
    }
    return false;
  };
  return visit(dims.length - 1, 0);
}
