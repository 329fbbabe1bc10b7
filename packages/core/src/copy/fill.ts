import { type DType, dtypeWidth } from '../dtype.js';
import { Layout } from '../layout/layout.js';
import { BorrowedMemory } from '../memory/memory.js';
import { type Call, claimOf, completion, runAsync, runBlocking } from '../order/call.js';
import { nothingIsQueued } from '../order/operation.js';
import type { Steps } from '../order/task.js';
import { copyPlanned, copySteps } from './copy.js';
import type { DeviceEnd } from './ends.js';
import type { Plan } from './plan.js';
import { dstEnd, markWritten, planCopy, type Region } from './region.js';
import { spanOf } from './span.js';

export const SCALAR = Layout.rowMajor([]);

/** The bytes of one element. They never change once it is in use. */
export interface Pattern extends Region {
  readonly bytes: Uint8Array;
}

export function newPattern(dtype: DType): Pattern {
  const bytes = new Uint8Array(new ArrayBuffer(dtypeWidth(dtype)));
  return { memory: new BorrowedMemory(bytes.buffer), layout: SCALAR, dtype, bytes };
}

const zeroPatterns: Partial<Record<DType, Pattern>> = {};

export function zeroPattern(dtype: DType): Pattern {
  zeroPatterns[dtype] ??= newPattern(dtype);
  return zeroPatterns[dtype];
}

export function fill(call: Call, dst: Region, pattern: Pattern): void {
  const plan = planCopy(call.operation, dst, pattern);
  if (!plan) return;
  if (!canFill(dst, plan)) copyPlanned(call.operation, dst, pattern, plan);
  else if (!nothingIsQueued() || !fillRun(call, dst, pattern, plan)) {
    runBlocking(call, claimOf(call.context, [spanOf(dst)], []), fillSteps(call, dst, pattern));
  }
}

export async function fillAsync(call: Call, dst: Region, pattern: Pattern): Promise<void> {
  if (!planCopy(call.operation, dst, pattern)) return;
  await runAsync(call, claimOf(call.context, [spanOf(dst)], []), fillSteps(call, dst, pattern));
  await completion(call, dst.memory.device);
}

/** A broadcast copy, unless the device can fill the run itself. */
export function* fillSteps(call: Call, dst: Region, pattern: Pattern): Steps {
  const plan = planCopy(call.operation, dst, pattern);
  if (!plan) return;
  if (canFill(dst, plan)) {
    yield dst.memory.device.driver?.prepare();
    call.signal?.throwIfAborted();
    if (fillRun(call, dst, pattern, plan)) return;
  }
  yield* copySteps(call, dst, pattern, plan);
}

const canFill = ({ memory }: Region, plan: Plan): boolean =>
  plan.dstIsRun && memory.device.driver?.backend.copyEngine.fill !== undefined;

/** False if the device declines. */
function fillRun(call: Call, dst: Region, { bytes }: Pattern, plan: Plan): boolean {
  const { memory, offset, lane, driver, track } = dstEnd(call, dst, plan) as DeviceEnd;
  const filled = lane.submit('fill', track, undefined, (stream) =>
    driver.backend.copyEngine.fill?.(
      memory.place(offset),
      bytes,
      plan.count * plan.dstWidth,
      stream,
    ),
  );
  if (filled) markWritten(dst);
  return filled === true;
}
