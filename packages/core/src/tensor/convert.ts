// to(), and the calls that are special cases of it.
import { checkOptions } from '../checks.js';
import { checkHasData, type Region } from '../copy/region.js';
import { checkCast, checkDType, DTYPES, type DType, dtypeWidth, isDType } from '../dtype.js';
import { invalid, show } from '../errors.js';
import { checkShape } from '../layout/layout.js';
import { hasFormat, layoutLike, type MemoryFormat } from '../layout/memory-format.js';
import { asyncCall } from '../order/call.js';
import { currentContext } from '../runtime/context.js';
import { Device, type DeviceLike, META } from '../runtime/device.js';
import { isDeviceName, resolveDevice } from '../runtime/devices.js';
import { allocateTensor, initialized, poolFor } from './allocate.js';
import { isInPlace, type Order, produceAsync } from './produce.js';
import {
  asksToScale,
  copyWith,
  type Factor,
  SCALE_OPTIONS,
  type ScaledDType,
  type ScaleOptions,
  scaledDType,
  scalingOf,
} from './scaling.js';
import { Tensor } from './tensor.js';

export interface ToOptions<D extends DType = DType> extends ScaleOptions {
  device?: DeviceLike | undefined;
  dtype?: D | undefined;
  /** By default a dense layout is kept, and any other becomes contiguous if it is copied. */
  memoryFormat?: MemoryFormat | undefined;
  /** A request: with no GPU it gives ordinary memory. */
  pinned?: boolean | undefined;
  /** Copy even when nothing changes. */
  copy?: boolean | undefined;
}

export interface AsyncOptions {
  signal?: AbortSignal | undefined;
}

/** The dtype that `to(target)` can give a tensor of dtype `D`. A plain string is taken for a device. */
export type DTypeAfter<T, D extends DType> = T extends DType
  ? T
  : T extends object
    ? 'dtype' extends keyof T
      ? Extract<T['dtype'], DType> | (undefined extends T['dtype'] ? DefaultDType<T, D> : never)
      : DefaultDType<T, D>
    : D;

type DefaultDType<T, D extends DType> = T extends { scale: Factor } | { bias: Factor }
  ? ScaledDType<D>
  : [keyof T & ('scale' | 'bias')] extends [never]
    ? D
    : D | ScaledDType<D>;

export type Target = DeviceLike | DType | (ToOptions & AsyncOptions);

export const OPTIONS = ['device', 'dtype', 'memoryFormat', 'pinned', 'copy', ...SCALE_OPTIONS];
export const ASYNC_OPTIONS = [...OPTIONS, 'signal'];

export function optionsOf(
  operation: string,
  target: Target,
  known: string[],
): ToOptions & AsyncOptions {
  if (isDType(target)) return { dtype: target };
  if (target instanceof Device || isDeviceName(target)) return { device: target };
  if (typeof target === 'string') {
    const way = `use a device such as 'cpu' or 'auto', or one of ${DTYPES.join(', ')}`;
    throw invalid(operation, `${show(target)} is neither a device nor a dtype; ${way}`);
  }
  checkOptions(operation, target, known);
  return target;
}

/** All that is known of the result before its device is. */
function describeResult(operation: string, src: Region, options: ToOptions) {
  const { memoryFormat = 'preserve' } = options;
  const scaled = asksToScale(operation, options);
  const usual = scaled ? scaledDType(src.dtype) : src.dtype;
  const dtype = options.dtype === undefined ? usual : checkDType(operation, options.dtype);
  checkCast(operation, src.dtype, dtype);
  if (src.layout.numel > 2 ** 48) checkShape(operation, src.layout.shape, dtypeWidth(dtype));
  const inFormat = memoryFormat === 'preserve' || hasFormat(operation, src.layout, memoryFormat);
  const layout = layoutLike(operation, src.layout, memoryFormat);
  const changes = Boolean(options.copy) || scaled || dtype !== src.dtype || !inFormat;
  return { layout, dtype, changes };
}

export function convert(operation: string, tensor: Tensor, target: Target): Tensor {
  const options = optionsOf(operation, target, OPTIONS);
  const context = currentContext();
  const src = tensor.region(operation);
  const { layout, dtype, changes } = describeResult(operation, src, options);
  const device = resolveDevice(operation, options.device ?? tensor.device, context);
  const pool = poolFor(operation, device, options.pinned, context);
  if (!changes && isInPlace(src, device, options.pinned, pool)) {
    return new Tensor(tensor.storage, src.layout, dtype).own(context.scope);
  }
  if (device !== META) checkHasData(operation, src.memory);
  // Allocating may force a collection, which the source and any scale survive by being used afterwards.
  return initialized(
    allocateTensor(operation, layout, dtype, device, pool, context.scope),
    (result) => copyWith(operation, result.region(operation), tensor.region(operation), options),
  );
}

export async function convertAsync(tensor: Tensor, target: Target): Promise<Tensor> {
  const operation = 'toAsync';
  const options = optionsOf(operation, target, ASYNC_OPTIONS);
  const call = asyncCall(operation, options.signal);
  const [result] = await produceAsync(call, [orderOf(operation, tensor, options)], options);
  result.joinScope(call.context.scope);
  return result;
}

/** What `to` would make of one tensor. */
export function orderOf(operation: string, tensor: Tensor, options: ToOptions): Order {
  const src = tensor.region(operation);
  const { layout, dtype, changes } = describeResult(operation, src, options);
  const scaling = scalingOf(operation, options, { layout, dtype }, src.dtype);
  const unchanged = changes ? undefined : tensor;
  return { layout, dtype, parts: [{ src, dst: layout, scaling }], unchanged };
}
