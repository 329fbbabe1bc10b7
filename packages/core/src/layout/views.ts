// The arithmetic of views: each function makes a new layout over the same elements.
import { checkCount, checkInteger } from '../checks.js';
import { FerryError, invalid, show, showList } from '../errors.js';
import { checkIntegers, checkRank, checkShape, Layout } from './layout.js';

export function checkDim(operation: string, dim: number, rank: number): number {
  if (Number.isInteger(dim) && dim >= -rank && dim < rank) return dim < 0 ? dim + rank : dim;
  if (Array.isArray(dim)) throw invalid(operation, `pass ${show(dim)} as separate arguments`);
  const range = rank === 0 ? 'a scalar has none' : `use ${-rank} to ${rank - 1}`;
  throw invalid(operation, `there is no dimension ${show(dim)}; ${range}`);
}

function checkDistinctDims(operation: string, dims: readonly number[], rank: number): number[] {
  let seen = 0;
  return dims.map((dim) => {
    const index = checkDim(operation, dim, rank);
    if (seen & (1 << index)) throw invalid(operation, `${showList(dims)} names a dimension twice`);
    seen |= 1 << index;
    return index;
  });
}

const outOfRange = (operation: string, what: string, layout: Layout, dim: number) =>
  new FerryError(
    'OUT_OF_BOUNDS',
    `${operation}: ${what} is outside dimension ${dim} of ${showList(layout.shape)}; ` +
      `stay within its ${layout.shape[dim]} elements`,
  );

export function permute({ shape, strides, offset }: Layout, dims: readonly number[]): Layout {
  const order = checkDistinctDims('permute', dims, shape.length);
  if (order.length !== shape.length) {
    throw invalid('permute', `${showList(dims)} must name each dimension of ${showList(shape)}`);
  }
  return new Layout(
    order.map((dim) => shape[dim]),
    order.map((dim) => strides[dim]),
    offset,
  );
}

export function transpose(layout: Layout, first: number, second: number): Layout {
  const a = checkDim('transpose', first, layout.shape.length);
  const b = checkDim('transpose', second, layout.shape.length);
  const shape = layout.shape.slice();
  const strides = layout.strides.slice();
  shape[a] = layout.shape[b];
  shape[b] = layout.shape[a];
  strides[a] = layout.strides[b];
  strides[b] = layout.strides[a];
  return new Layout(shape, strides, layout.offset);
}

/** `length` elements of one dimension, from `start`, every `step`. */
function take(layout: Layout, dim: number, start: number, length: number, step: number): Layout {
  const shape = layout.shape.slice();
  const strides = layout.strides.slice();
  const offset = length === 0 ? layout.offset : layout.offset + start * strides[dim];
  shape[dim] = length;
  if (length > 1) strides[dim] = strides[dim] * step || 0;
  return new Layout(shape, strides, offset);
}

const clamp = (index: number, size: number): number =>
  index < 0 ? Math.max(index + size, 0) : Math.min(index, size);

export function slice(layout: Layout, dim: number, start = 0, end?: number, step = 1): Layout {
  const index = checkDim('slice', dim, layout.shape.length);
  const size = layout.shape[index];
  if (checkInteger('slice', 'step', step) < 1) {
    throw invalid('slice', `step must be positive, not ${step}; use flip to reverse`);
  }
  const from = clamp(checkInteger('slice', 'start', start), size);
  const to =
    end === undefined || end === Infinity ? size : clamp(checkInteger('slice', 'end', end), size);
  return take(layout, index, from, to > from ? Math.ceil((to - from) / step) : 0, step);
}

export function narrow(layout: Layout, dim: number, start: number, length: number): Layout {
  const index = checkDim('narrow', dim, layout.shape.length);
  const size = layout.shape[index];
  const from = checkInteger('narrow', 'start', start) < 0 ? start + size : start;
  if (from < 0 || from + checkCount('narrow', 'length', length) > size) {
    throw outOfRange('narrow', `start ${start} with length ${length}`, layout, index);
  }
  return take(layout, index, from, length, 1);
}

export function select(layout: Layout, dim: number, position: number): Layout {
  const { shape, strides, offset } = layout;
  const index = checkDim('select', dim, shape.length);
  const at = checkInteger('select', 'index', position) < 0 ? position + shape[index] : position;
  if (at < 0 || at >= shape[index]) throw outOfRange('select', `index ${position}`, layout, index);
  const start = offset + at * strides[index];
  return new Layout(shape.toSpliced(index, 1), strides.toSpliced(index, 1), start);
}

export const flip = (layout: Layout, dims: readonly number[]): Layout =>
  checkDistinctDims('flip', dims, layout.shape.length).reduce(
    (result, dim) => take(result, dim, layout.shape[dim] - 1, layout.shape[dim], -1),
    layout,
  );

export function squeeze({ shape, strides, offset }: Layout, dim?: number): Layout {
  const only = dim === undefined ? undefined : checkDim('squeeze', dim, shape.length);
  const stays = (_: number, index: number) => shape[index] !== 1 || index !== (only ?? index);
  return new Layout(shape.filter(stays), strides.filter(stays), offset);
}

export function unsqueeze({ shape, strides, offset }: Layout, dim: number): Layout {
  checkRank('unsqueeze', shape.length + 1);
  const index = checkDim('unsqueeze', dim, shape.length + 1);
  const stride = index < shape.length ? strides[index] * shape[index] : 1;
  return new Layout(shape.toSpliced(index, 0, 1), strides.toSpliced(index, 0, stride), offset);
}

/** The strides that repeat `layout` over `shape`. */
export function broadcastStrides(
  operation: string,
  layout: Layout,
  shape: readonly number[],
): number[] {
  const added = shape.length - layout.shape.length;
  if (added < 0 || layout.shape.some((size, dim) => size !== 1 && size !== shape[dim + added])) {
    throw new FerryError(
      'SHAPE_MISMATCH',
      `${operation}: cannot broadcast ${showList(layout.shape)} to ${showList(shape)}; ` +
        'counted from the right, each size must be equal or 1, so reshape or slice first',
    );
  }
  return shape.map((size, dim) =>
    dim >= added && layout.shape[dim - added] === size ? layout.strides[dim - added] : 0,
  );
}

export function expand(layout: Layout, sizes: readonly number[], width: number): Layout {
  const wanted = checkIntegers('expand', 'shape', sizes);
  const added = wanted.length - layout.shape.length;
  const kept = wanted.map((size, dim) => (size === -1 ? (layout.shape[dim - added] ?? -1) : size));
  const shape = checkShape('expand', kept, width);
  return new Layout(shape, broadcastStrides('expand', layout, shape), layout.offset);
}

/** Checks a shape for `numel` elements, and works out its one size of -1. */
export function resolveShape(operation: string, sizes: readonly number[], numel: number): number[] {
  const wanted = checkIntegers(operation, 'shape', sizes);
  const open = wanted.indexOf(-1);
  if (open >= 0) wanted[open] = 1;
  const shape = checkShape(operation, wanted, 1);
  const count = shape.reduce((product, size) => product * size, 1);
  if (open >= 0 ? numel % count !== 0 : count !== numel) {
    throw new FerryError(
      'SHAPE_MISMATCH',
      `${operation}: shape ${showList(sizes)} does not hold exactly ${numel} elements; ` +
        'the product of the sizes must equal that',
    );
  }
  if (open >= 0) shape[open] = numel / count;
  return shape;
}

/** The same elements in the same order under another shape, if strides can express that. */
export function reshape(layout: Layout, shape: readonly number[]): Layout | undefined {
  if (layout.rowMajor) return Layout.rowMajor(shape, layout.offset);
  const strides = shape.slice();
  // New dimensions use up a run of evenly spaced elements, which old ones extend on demand.
  let old = layout.shape.length;
  let runLength = 1;
  let runStride = 1;
  for (let dim = shape.length - 1; dim >= 0; dim--) {
    while (runLength % shape[dim] !== 0) {
      old--;
      if (layout.shape[old] === 1) continue;
      if (runLength === 1) runStride = layout.strides[old];
      else if (layout.strides[old] !== runStride * runLength) return undefined;
      runLength *= layout.shape[old];
    }
    strides[dim] = runStride;
    runStride *= shape[dim];
    runLength /= shape[dim];
  }
  return new Layout(shape, strides, layout.offset);
}

/** Regroups the bytes of the last dimension into elements of another width. */
export function rewidth(layout: Layout, from: number, to: number): Layout {
  if (from === to) return layout;
  const scale = from / to;
  const last = layout.shape.length - 1;
  const shape = layout.shape.map((size, dim) => (dim === last ? size * scale : size));
  const strides = layout.strides.map((stride, dim) =>
    dim === last || shape[dim] === 1 ? 1 : stride * scale,
  );
  const offset = layout.offset * scale;
  const whole = [...shape, ...strides, offset].every(Number.isSafeInteger);
  if (last < 0 || !whole || (layout.shape[last] > 1 && layout.strides[last] !== 1)) {
    throw invalid(
      'bitcast',
      `cannot regroup ${from}-byte elements of ${layout} into ${to}-byte ones; ` +
        'the last dimension must be contiguous, and every row whole new elements: try clone or reshape',
    );
  }
  return new Layout(shape, strides, offset);
}
