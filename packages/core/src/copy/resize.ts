import { FerryError, isOutOfMemory } from '../errors.js';
import { Layout } from '../layout/layout.js';
import { takeBack } from '../memory/holds.js';
import { Memory } from '../memory/memory.js';
import type { Call } from '../order/call.js';
import type { Steps } from '../order/task.js';
import { META } from '../runtime/device.js';
import { legOf } from './copy.js';
import { fillSteps, zeroPattern } from './fill.js';
import { planCopy, type Region } from './region.js';
import { transfer } from './transfer.js';

/** Growth leaves this share of the old capacity to spare, so that appends take linear time. */
const SPARE = 1 / 2;
/** Memory that shrinks to less than this share of its capacity gives the rest back. */
const SHRINK_BELOW = 1 / 4;

/** Why the memory cannot be resized, if it cannot. */
export function whyFixed(memory: Memory, blocking = false): string | undefined {
  if (memory.borrowed) return `borrows a buffer of ${memory.nbytes} bytes`;
  if (memory.pool?.source.singleUse) return 'was made for IPC';
  if (memory.outsiders > 0) takeBack(blocking);
  return memory.outsiders > 0 ? 'is held by a ticket, a DLPack consumer or a loan' : undefined;
}

export function checkResizable({ operation, blocking }: Call, memory: Memory): void {
  const reason = whyFixed(memory, blocking);
  if (reason === undefined) return;
  const problem = `the storage ${reason}; resize a clone() instead`;
  throw new FerryError('NOT_RESIZABLE', `${operation}: ${problem}`);
}

/** Makes the memory `nbytes` long, with room for `reserved`. If it fails, nothing has changed. */
export function* resizeSteps(call: Call, memory: Memory, nbytes: number, reserved: number): Steps {
  // A handover that was queued before it may have happened since the call.
  checkResizable(call, memory);
  const { device, capacity, pool, nbytes: before } = memory;
  const needed = Math.max(nbytes, reserved);
  if (device !== META && needed > capacity) {
    const spare = nbytes > capacity ? Math.ceil(capacity * (1 + SPARE)) - needed : 0;
    yield device.driver?.prepare();
    yield* moveInto(
      call,
      memory,
      yield* Memory.obtain(call.operation, device, needed, pool, { spare }),
      before,
    );
  } else if (device !== META && nbytes < before && needed < capacity * SHRINK_BELOW) {
    try {
      yield* moveInto(
        call,
        memory,
        yield* Memory.obtain(call.operation, device, needed, pool),
        nbytes,
      );
    } catch (error) {
      // Giving memory back is a favour, and a shrink must not fail for want of more.
      if (!isOutOfMemory(error)) throw error;
    }
  }
  memory.nbytes = nbytes;
  try {
    if (nbytes > before)
      yield* fillSteps(call, bytesOf(memory, before, nbytes), zeroPattern('uint8'));
  } catch (error) {
    memory.nbytes = before;
    throw error;
  }
}

/** Not `copySteps`: bytes that a failed write spoiled move along, and stay marked. */
function* moveInto(call: Call, memory: Memory, next: Memory, nbytes: number): Steps {
  try {
    const [dst, src] = [bytesOf(next, 0, nbytes), bytesOf(memory, 0, nbytes)];
    const plan = planCopy(call.operation, dst, src);
    if (plan) yield* transfer(call, [legOf(call, dst, src, plan)], {});
    memory.swapWith(next);
  } finally {
    next.release();
  }
}

const bytesOf = (memory: Memory, start: number, end: number): Region => ({
  memory,
  layout: Layout.rowMajor([end - start], start),
  dtype: 'uint8',
});
