// cat and stack.
import { checkNoMore, listOf } from '../checks.js';
import type { Region } from '../copy/region.js';
import { narrowScaling, type Scaling } from '../copy/scaled.js';
import { checkCast, checkDType, type DType, dtypeWidth } from '../dtype.js';
import { FerryError, invalid, show, showList } from '../errors.js';
import { checkShape, type Layout } from '../layout/layout.js';
import { hasFormat, layoutFor, type MemoryFormat } from '../layout/memory-format.js';
import * as views from '../layout/views.js';
import { asyncCall, blockingCall } from '../order/call.js';
import type { DeviceLike } from '../runtime/device.js';
import {
  ASYNC_OPTIONS,
  type AsyncOptions,
  type DTypeAfter,
  OPTIONS,
  optionsOf,
  type Target,
  type ToOptions,
} from './convert.js';
import { type Order, produce, produceAsync } from './produce.js';
import { asksToScale, scaledDType, scalingOf } from './scaling.js';
import { checkTensor, type Tensor } from './tensor.js';

interface Join {
  <D extends DType>(tensors: Iterable<Tensor<D>>, dim?: number): Tensor<D>;
  <E extends DType>(
    tensors: Iterable<Tensor>,
    dim: number,
    target: E | (ToOptions & { dtype: E }),
  ): Tensor<E>;
  <D extends DType, T extends DeviceLike | ToOptions>(
    tensors: Iterable<Tensor<D>>,
    dim: number,
    target: T,
  ): Tensor<DTypeAfter<T, D>>;
}

interface JoinAsync {
  <D extends DType>(tensors: Iterable<Tensor<D>>, dim?: number): Promise<Tensor<D>>;
  <E extends DType>(
    tensors: Iterable<Tensor>,
    dim: number,
    target: E | (ToOptions & AsyncOptions & { dtype: E }),
  ): Promise<Tensor<E>>;
  <D extends DType, T extends DeviceLike | (ToOptions & AsyncOptions)>(
    tensors: Iterable<Tensor<D>>,
    dim: number,
    target: T,
  ): Promise<Tensor<DTypeAfter<T, D>>>;
}

type Way = 'cat' | 'stack';

/** Joins tensors along one of their dimensions. `target` is as for `to`. */
export const cat = joining('cat');
export const catAsync = joiningAsync('cat');
/** Joins tensors of one shape along a new dimension. */
export const stack = joining('stack');
export const stackAsync = joiningAsync('stack');

function joining(way: Way): Join {
  return (tensors: Iterable<Tensor>, dim = 0, target: Target = {}, extra?: unknown) => {
    checkNoMore(way, extra, 'pass one { device, dtype }');
    const call = blockingCall(way);
    const options = optionsOf(way, target, OPTIONS);
    const [result] = produce(call, [orderFor(way, way, tensors, dim, options)], options);
    result.joinScope(call.context.scope);
    return result;
  };
}

function joiningAsync(way: Way): JoinAsync {
  const operation = `${way}Async`;
  return async (tensors: Iterable<Tensor>, dim = 0, target: Target = {}, extra?: unknown) => {
    checkNoMore(operation, extra, 'pass one { device, dtype, signal }');
    const options = optionsOf(operation, target, ASYNC_OPTIONS);
    const call = asyncCall(operation, options.signal);
    const order = orderFor(operation, way, tensors, dim, options);
    const [result] = await produceAsync(call, [order], options);
    result.joinScope(call.context.scope);
    return result;
  };
}

function orderFor(
  operation: string,
  way: Way,
  tensors: Iterable<Tensor>,
  given: number,
  options: ToOptions,
): Order {
  const sources = listOf(operation, tensors).map((each) =>
    checkTensor(operation, each).region(operation),
  );
  if (sources.length === 0) throw invalid(operation, 'there are no tensors to join');
  const [first] = sources;
  const rank = first.layout.shape.length + (way === 'stack' ? 1 : 0);
  if (rank === 0) throw invalid(operation, 'scalars have no dimension to join along; use stack');
  if (typeof given !== 'number') {
    const problem = `the dimension must be a number, not ${show(given)}`;
    throw invalid(operation, `${problem}; the arguments are (tensors, dim, target)`);
  }
  const dim = views.checkDim(operation, given, rank);
  if (options.device === undefined) checkAlike(operation, sources, 'device');
  if (options.dtype === undefined) checkAlike(operation, sources, 'dtype');
  const usual = asksToScale(operation, options) ? scaledDType(first.dtype) : first.dtype;
  const dtype = checkDType(operation, options.dtype ?? usual);

  let length = 0;
  for (const [index, source] of sources.entries()) {
    checkCast(operation, source.dtype, dtype);
    checkFits(operation, index, source.layout, first.layout, way === 'cat' ? dim : undefined);
    length += way === 'cat' ? source.layout.shape[dim] : 1;
  }
  const sizes = first.layout.shape.toSpliced(dim, way === 'cat' ? 1 : 0, length);
  const shape = checkShape(operation, sizes, dtypeWidth(dtype));
  const layout = layoutFor(operation, shape, formatOf(operation, way, sources, options));
  const scalings = new Map<DType, Scaling | undefined>();
  let end = 0;
  const parts = sources.map((source) => {
    const src = way === 'cat' ? source : { ...source, layout: views.unsqueeze(source.layout, dim) };
    const [start, size] = [end, src.layout.shape[dim]];
    end += size;
    if (!scalings.has(src.dtype)) {
      scalings.set(src.dtype, scalingOf(operation, options, { layout, dtype }, src.dtype));
    }
    const whole = scalings.get(src.dtype);
    const scaling = whole && narrowScaling(whole, dim, start, size);
    return { src, dst: views.narrow(layout, dim, start, size), scaling };
  });
  return { layout, dtype, parts };
}

/** Guessing could lose precision, or move a batch to the wrong device. */
function checkAlike(operation: string, sources: readonly Region[], trait: 'device' | 'dtype') {
  const traitOf = ({ memory, dtype }: Region) => (trait === 'dtype' ? dtype : memory.device);
  const index = sources.findIndex((source) => traitOf(source) !== traitOf(sources[0]));
  if (index < 0) return;
  const problem = `tensor 0 has the ${trait} ${traitOf(sources[0])}, and tensor ${index} ${traitOf(sources[index])}`;
  throw invalid(operation, `${problem}; name the result's ${trait} in the third argument`);
}

function checkFits(
  operation: string,
  index: number,
  { shape }: Layout,
  first: Layout,
  dim?: number,
) {
  const fits =
    shape.length === first.shape.length &&
    shape.every((size, at) => at === dim || size === first.shape[at]);
  if (fits) return;
  const rule = dim === undefined ? 'all must have one shape' : `only dimension ${dim} may differ`;
  throw new FerryError(
    'SHAPE_MISMATCH',
    `${operation}: tensor 0 is ${showList(first.shape)}, and tensor ${index} ${showList(shape)}; ${rule}`,
  );
}

/** By default, `cat` keeps a channels-last format that all its tensors have. */
function formatOf(
  operation: string,
  way: Way,
  sources: readonly Region[],
  { memoryFormat = 'preserve' }: ToOptions,
): MemoryFormat {
  if (memoryFormat !== 'preserve') return memoryFormat;
  if (way === 'stack') return 'contiguous';
  const formats = ['contiguous', 'channels_last', 'channels_last_3d'] as const;
  const shared = formats.find((format) =>
    sources.every(({ layout }) => hasFormat(operation, layout, format)),
  );
  return shared ?? 'contiguous';
}
