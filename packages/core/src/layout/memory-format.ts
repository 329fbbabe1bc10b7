import { invalid, show, showList } from '../errors.js';
import { innermostFirst, Layout, packedStrides } from './layout.js';

export type MemoryFormat = 'contiguous' | 'channels_last' | 'channels_last_3d' | 'preserve';
/** A format that needs no existing tensor to give it a meaning. */
export type ConcreteFormat = Exclude<MemoryFormat, 'preserve'>;

const INNERMOST_FIRST = new Map([
  ['channels_last', [1, 3, 2, 0]],
  ['channels_last_3d', [1, 4, 3, 2, 0]],
]);

function orderOf(operation: string, format: MemoryFormat): number[] {
  const order = INNERMOST_FIRST.get(format);
  if (order) return order;
  const known = "'contiguous', 'channels_last' or 'channels_last_3d'";
  throw invalid(operation, `cannot use memory format ${show(format)}; use ${known}`);
}

export function layoutFor(
  operation: string,
  shape: readonly number[],
  format: MemoryFormat,
  offset = 0,
): Layout {
  if (format === 'contiguous') return Layout.rowMajor(shape, offset);
  const order = orderOf(operation, format);
  if (order.length !== shape.length) {
    throw invalid(operation, `${format} needs ${order.length} dimensions, not ${showList(shape)}`);
  }
  return new Layout(shape, packedStrides(shape, order), offset);
}

export function hasFormat(operation: string, layout: Layout, format: MemoryFormat): boolean {
  if (format === 'contiguous') return layout.rowMajor;
  const order = orderOf(operation, format);
  return order.length === layout.shape.length && isPacked(layout, order);
}

/** The layout of a copy of `source`. */
export function layoutLike(operation: string, source: Layout, format: MemoryFormat): Layout {
  if (format === 'contiguous' && source.offset === 0 && hasRowMajorStrides(source)) return source;
  if (format !== 'preserve') return layoutFor(operation, source.shape, format);
  if (!isDense(source)) return Layout.rowMajor(source.shape);
  return source.offset === 0 ? source : new Layout(source.shape, source.strides, 0);
}

const hasRowMajorStrides = ({ rowMajor, shape, numel }: Layout): boolean =>
  rowMajor && numel > 0 && !shape.includes(1);

/** Whether some permutation of the dimensions is row-major. */
const isDense = (layout: Layout): boolean =>
  layout.rowMajor || isPacked(layout, innermostFirst(layout.strides));

function isPacked({ shape, strides, numel }: Layout, order: readonly number[]): boolean {
  const packed = packedStrides(shape, order);
  return numel === 0 || shape.every((size, dim) => size === 1 || strides[dim] === packed[dim]);
}
