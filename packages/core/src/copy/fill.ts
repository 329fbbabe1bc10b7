import { type DType, dtypeWidth } from '../dtype.js';
import { Layout } from '../layout/layout.js';
import { BorrowedMemory } from '../memory/memory.js';
import { begin, type Call, claimOf } from '../order/call.js';
import type { Steps, Task } from '../order/task.js';
import { copySteps } from './copy.js';
import { DeviceEnd } from './ends.js';
import { dstEnd, markWritten, planCopy, type Region } from './region.js';

const SCALAR = Layout.rowMajor([]);

/** The bytes of one element. */
export interface Pattern extends Region {
  readonly bytes: Uint8Array;
}

export function zeroPattern(dtype: DType): Pattern {
  const bytes = new Uint8Array(new ArrayBuffer(dtypeWidth(dtype)));
  return { memory: new BorrowedMemory(bytes.buffer, 0), layout: SCALAR, dtype, bytes };
}

export function enqueueFill(call: Call, dst: Region, pattern: Pattern): Task {
  // A refusal must come now, and not when the operation's turn comes.
  planCopy(call.operation, dst, pattern);
  return begin(call, claimOf(call.context, [dst.memory], []), fillSteps(call, dst, pattern));
}

/** A broadcast copy, unless the device can fill the run itself. */
export function* fillSteps(call: Call, dst: Region, pattern: Pattern): Steps {
  const plan = planCopy(call.operation, dst, pattern);
  if (!plan) return;
  const end = dstEnd(dst, plan, call.context);
  if (end instanceof DeviceEnd && plan.dstIsRun && end.driver.backend.copyEngine.fill) {
    yield end.driver.prepare();
    call.signal?.throwIfAborted();
    const { memory, offset, lane, driver } = end;
    const nbytes = plan.count * plan.dstWidth;
    const filled = lane.submit('fill', memory.timeline, undefined, (stream) =>
      driver.backend.copyEngine.fill?.(memory.place(offset), pattern.bytes, nbytes, stream),
    );
    if (filled) return markWritten(dst);
  }
  yield* copySteps(call, dst, pattern, plan);
}
