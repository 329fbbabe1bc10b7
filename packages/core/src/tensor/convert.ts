// to(), and the calls that are special cases of it.
import { checkOptions } from '../checks.js';
import { copySteps } from '../copy/copy.js';
import { checkHasData, planCopy, type Region } from '../copy/region.js';
import { ScaledCopy, sourcesOf } from '../copy/scaled.js';
import { checkCast, checkDType, DTYPES, type DType, dtypeWidth, isDType } from '../dtype.js';
import { invalid, show } from '../errors.js';
import { checkShape } from '../layout/layout.js';
import { hasFormat, layoutLike, type MemoryFormat } from '../layout/memory-format.js';
import { Memory } from '../memory/memory.js';
import type { Pool } from '../memory/pool.js';
import { captureOrigin } from '../memory/snapshot.js';
import { asyncCall, claimOf, completion, runAsync } from '../order/call.js';
import type { Steps } from '../order/task.js';
import { type Context, currentContext, laneOf } from '../runtime/context.js';
import { CPU, Device, type DeviceLike, META } from '../runtime/device.js';
import {
  isDeviceName,
  needsStarting,
  resolveDevice,
  STARTING,
  startDevice,
} from '../runtime/devices.js';
import { allocateTensor, initialized, pinningDevice, poolFor } from './allocate.js';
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
import { Storage } from './storage.js';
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

export const OPTIONS = ['device', 'dtype', 'memoryFormat', 'pinned', 'copy'];
export const ASYNC_OPTIONS = [...OPTIONS, 'signal'];
const TO_OPTIONS = [...OPTIONS, ...SCALE_OPTIONS];
const TO_ASYNC_OPTIONS = [...TO_OPTIONS, 'signal'];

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
export function describeResult(operation: string, src: Region, options: ToOptions) {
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

/** Whether the source is already in the kind of memory that is asked for. */
export function isInPlace(
  { memory }: Region,
  device: Device,
  pinned: unknown,
  pool: Pool | undefined,
) {
  return (
    device === memory.device &&
    (pinned === undefined || (pool ? memory.pool === pool : !memory.pinned))
  );
}

export const share = (tensor: Tensor, { scope }: Context): Tensor =>
  new Tensor(tensor.storage, tensor.layout, tensor.dtype).own(scope);

export function convert(operation: string, tensor: Tensor, target: Target): Tensor {
  const options = optionsOf(operation, target, TO_OPTIONS);
  const context = currentContext();
  const src = tensor.region(operation);
  const { layout, dtype, changes } = describeResult(operation, src, options);
  const device = resolveDevice(operation, options.device ?? tensor.device, context);
  const pool = poolFor(operation, device, options.pinned, context);
  if (!changes && isInPlace(src, device, options.pinned, pool)) {
    return share(tensor, context);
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
  const { signal, ...options } = optionsOf(operation, target, TO_ASYNC_OPTIONS);
  const call = asyncCall(operation, signal);
  const src = tensor.region(operation);
  const { layout, dtype, changes } = describeResult(operation, src, options);
  const scaling = scalingOf(operation, options, { layout, dtype }, src.dtype);
  const like = options.device ?? tensor.device;
  const { context } = call;
  const { pinned } = options;
  const starting = needsStarting(like) || (pinned && needsStarting(pinningDevice(context)));
  const known = starting ? undefined : resolveDevice(operation, like, context);
  const poolOn = (device: Device) => poolFor(operation, device, pinned, context);
  if (known && !changes && isInPlace(src, known, pinned, poolOn(known)))
    return share(tensor, context);

  // 'auto' may yet turn out to be where the tensor is, and by then the tensor may be disposed.
  const shared = starting && !changes ? tensor.retain() : undefined;
  const origin = captureOrigin();
  let result: Tensor | undefined;
  function* steps(): Steps {
    const device = yield* startDevice(operation, like, context);
    if (pinned && device === CPU) yield* startDevice(operation, pinningDevice(context), context);
    const pool = poolOn(device);
    if (shared && isInPlace(src, device, pinned, pool)) {
      result = shared.retain();
      return;
    }
    if (device !== META) checkHasData(operation, src.memory);
    const nbytes = layout.numel * dtypeWidth(dtype);
    const memory = yield* Memory.obtain(operation, device, nbytes, pool);
    result = new Tensor(new Storage(memory, origin), layout, dtype).own(undefined);
    const dst = result.region(operation);
    if (scaling) return yield* ScaledCopy.of(operation, dst, src, scaling)?.steps(call) ?? [];
    const plan = planCopy(operation, dst, src);
    if (plan) yield* copySteps(call, dst, src, plan);
  }

  const { reads } = claimOf(
    context,
    [],
    [src, ...sourcesOf(scaling)].map(({ memory }) => memory),
  );
  const stream = known ? laneOf(context, known) : STARTING;
  try {
    await runAsync(call, { reads: [...reads, stream], writes: [] }, steps());
    const made = result as Tensor;
    await completion(call, made.device);
    made.joinScope(context.scope);
    return made;
  } catch (error) {
    result?.dispose();
    throw error;
  } finally {
    shared?.dispose();
  }
}
