import { type DType, dtypeWidth } from '../dtype.js';
import { Layout } from '../layout/layout.js';
import { BorrowedMemory } from '../memory/memory.js';
import { type Call, claimOf, completion, runAsync, runBlocking } from '../order/call.js';
import type { Steps } from '../order/task.js';
import { copySteps } from './copy.js';
import { DeviceEnd } from './ends.js';
import { dstEnd, markWritten, planCopy, type Region } from './region.js';
import { spanOf } from './span.js';

const SCALAR = Layout.rowMajor([]);

/** The bytes of one element. */
export interface Pattern extends Region {
  readonly bytes: Uint8Array;
}

export function zeroPattern(dtype: DType): Pattern {
  const bytes = new Uint8Array(new ArrayBuffer(dtypeWidth(dtype)));
  return { memory: new BorrowedMemory(bytes.buffer), layout: SCALAR, dtype, bytes };
}

export function fill(call: Call, dst: Region, pattern: Pattern): void {
  if (!planCopy(call.operation, dst, pattern)) return;
  runBlocking(call, claimOf(call.context, [spanOf(dst)], []), fillSteps(call, dst, pattern));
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
  const end = dstEnd(call, dst, plan);
  if (end instanceof DeviceEnd && plan.dstIsRun && end.driver.backend.copyEngine.fill) {
    yield end.driver.prepare();
    call.signal?.throwIfAborted();
    const { memory, offset, lane, driver } = end;
    const nbytes = plan.count * plan.dstWidth;
    const filled = lane.submit('fill', end.track, undefined, (stream) =>
      driver.backend.copyEngine.fill?.(memory.place(offset), pattern.bytes, nbytes, stream),
    );
    if (filled) return markWritten(dst);
  }
  yield* copySteps(call, dst, pattern, plan);
}
