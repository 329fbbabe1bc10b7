import { checkCast, type DType, dtypeWidth } from '../dtype.js';
import { FerryError, invalid } from '../errors.js';
import { checkBounds, type Layout, sameNumbers } from '../layout/layout.js';
import { overlapsItself } from '../layout/self-overlap.js';
import { broadcastStrides } from '../layout/views.js';
import { Damage } from '../memory/damage.js';
import type { Memory } from '../memory/memory.js';
import type { Call } from '../order/call.js';
import { type Context, laneOf } from '../runtime/context.js';
import { CPU, META } from '../runtime/device.js';
import { DeviceEnd, HostEnd } from './ends.js';
import { Plan } from './plan.js';
import { findPlan, keepPlan } from './plan-cache.js';
import { trackOf } from './span.js';

/** A tensor as it was when an operation was called, with its bounds checked. */
export interface Region {
  readonly memory: Memory;
  readonly layout: Layout;
  readonly dtype: DType;
  /** One operation fills all of this new memory, so its parts need no records of their own. */
  readonly fresh?: boolean;
}

/** Checks a copy and plans it. Undefined means that there is nothing to move. */
export function planCopy(operation: string, dst: Region, src: Region): Plan | undefined {
  dst.memory.checkWritable(operation);
  const plan = planLayouts(operation, dst, src);
  if (dst.memory.device === META) return undefined;
  checkHasData(operation, src.memory);
  return plan;
}

export function planLayouts(
  operation: string,
  dst: Omit<Region, 'memory'>,
  src: Omit<Region, 'memory'>,
): Plan | undefined {
  const known = findPlan(dst, src);
  if (known) return known;
  const { layout } = dst;
  const strides = broadcastStrides(operation, src.layout, layout.shape);
  checkCast(operation, src.dtype, dst.dtype);
  if (layout.numel === 0) return undefined;
  const plan = new Plan(
    layout.shape,
    { strides: layout.strides, dtype: dst.dtype },
    { strides, dtype: src.dtype },
  );
  if (!layout.rowMajor && plan.count > 1 && overlapsItself(plan.shape, plan.dstStrides)) {
    throw invalid(
      operation,
      `the destination (${layout}) may name some elements more than once; write to a view that does not`,
    );
  }
  keepPlan(dst, src, plan);
  return plan;
}

export function checkHasData(operation: string, memory: Memory): void {
  if (memory.device !== META) return;
  throw new FerryError(
    'NO_DATA',
    `${operation}: cannot copy out of a meta tensor, which has no data; load it onto a real device`,
  );
}

/** An end whose origin is `offset` bytes into the memory. */
export const endAt = (memory: Memory, offset: number, context: Context): HostEnd | DeviceEnd =>
  memory.device === CPU
    ? new HostEnd(memory, offset)
    : new DeviceEnd(memory, offset, laneOf(context, memory.device));

/** The end `shift` bytes from a region's index 0, ordered only against work on the region's span. */
export function endIn(
  { context }: Call,
  region: Region,
  width: number,
  shift: number,
): HostEnd | DeviceEnd {
  const { memory, layout } = region;
  const offset = layout.offset * width + shift;
  if (memory.device === CPU) return new HostEnd(memory, offset);
  return new DeviceEnd(memory, offset, laneOf(context, memory.device), trackOf(region));
}

export function dstEnd(call: Call, dst: Region, plan: Plan): HostEnd | DeviceEnd {
  dst.memory.checkWritable(call.operation);
  checkStillFits(call, dst, plan.dstWidth);
  return endIn(call, dst, plan.dstWidth, plan.dstShift);
}

export function srcEnd(call: Call, src: Region, plan: Plan): HostEnd | DeviceEnd {
  checkStillFits(call, src, plan.srcWidth);
  return endIn(call, src, plan.srcWidth, plan.srcShift);
}

/** When the turn comes: the region may have counted on an async resize that then failed. */
export function checkStillFits(
  { operation }: Call,
  { memory, layout }: Region,
  width: number,
): void {
  checkBounds(operation, layout, width, memory.nbytes);
}

/** Judged by the spans alone. On the host, two borrowers of one buffer share addresses. */
export function mayOverlap(dst: Region, src: Region, { dstWidth, srcWidth }: Plan): boolean {
  const [to, from] = [dst.memory, src.memory];
  if (to.identity !== from.identity && (to.device !== CPU || from.device !== CPU)) return false;
  return (
    to.address + dst.layout.start * dstWidth < from.address + src.layout.end * srcWidth &&
    from.address + src.layout.start * srcWidth < to.address + dst.layout.end * dstWidth
  );
}

/** For regions that may overlap: whether each element is written just where it is read. */
export function staysInPlace(dst: Region, src: Region, plan: Plan): boolean {
  const { dstWidth, srcWidth } = plan;
  const to = dst.memory.address + dst.layout.offset * dstWidth + plan.dstShift;
  const from = src.memory.address + src.layout.offset * srcWidth + plan.srcShift;
  return to === from && dstWidth === srcWidth && sameNumbers(plan.dstStrides, plan.srcStrides);
}

export function checkIntact({ memory, layout, dtype }: Region): void {
  memory.damage?.checkRead(layout, dtypeWidth(dtype));
}

export function markWritten({ memory, layout, dtype }: Region): void {
  memory.damage &&= memory.damage.afterWriting(layout, dtypeWidth(dtype));
}

export function markDamaged({ memory, layout, dtype }: Region, error: unknown): void {
  memory.damage = Damage.add(memory.damage, layout, dtypeWidth(dtype), error);
}
