// The one copy path, from one region to another.
import { Memory } from '../memory/memory.js';
import { begin, type Call, claimOf, completion } from '../order/call.js';
import { nothingIsQueued } from '../order/operation.js';
import type { Steps, Task } from '../order/task.js';
import { type Context, currentContext } from '../runtime/context.js';

import { Cut, likeSource } from './packing.js';
import type { Plan } from './plan.js';
import {
  checkIntact,
  dstEnd,
  endAt,
  markDamaged,
  markWritten,
  mayOverlap,
  planCopy,
  type Region,
  srcEnd,
} from './region.js';
import { isDirect, type Leg } from './route.js';
import { copyDirectly, transfer } from './transfer.js';

export function copy(operation: string, dst: Region, src: Region): void {
  const plan = planCopy(operation, dst, src);
  if (!plan) return;
  const context = currentContext();
  // Most small copies need none of the machinery, which would cost more than they do.
  if (nothingIsQueued() && !dst.memory.damage && !src.memory.damage) {
    const leg = legOf(dst, src, plan, context);
    if (!mayOverlap(dst, src, plan) && isDirect(leg)) {
      copyDirectly(leg)?.wait();
      return;
    }
  }
  enqueueCopy({ operation, context, blocking: true }, dst, src, plan).wait();
}

export async function copyAsync(call: Call, dst: Region, src: Region): Promise<void> {
  const plan = planCopy(call.operation, dst, src);
  if (plan) await completion(enqueueCopy(call, dst, src, plan), call.context, dst.memory.device);
}

const enqueueCopy = (call: Call, dst: Region, src: Region, plan: Plan): Task =>
  begin(call, claimOf(call.context, [dst.memory], [src.memory]), copySteps(call, dst, src, plan));

/** For an operation whose turn has come on both regions. */
export function* copySteps(call: Call, dst: Region, src: Region, plan: Plan): Steps {
  checkIntact(src);
  yield src.memory.device.driver?.prepare();
  yield dst.memory.device.driver?.prepare();
  call.signal?.throwIfAborted();
  const leg = legOf(dst, src, plan, call.context);
  if (!mayOverlap(dst, src, plan)) return yield* write(call, dst, leg);

  const [{ pack, unpack, nbytes }] = new Cut(plan, likeSource(plan), Infinity).boxes;
  const memory = yield* Memory.obtain(call.operation, src.memory.device, nbytes);
  try {
    const aside = endAt(memory, 0, call.context);
    yield* transfer(call, [{ dst: aside, src: leg.src, plan: pack }], {});
    yield* write(call, dst, { dst: leg.dst, src: aside, plan: unpack });
  } finally {
    memory.release();
  }
}

function* write(call: Call, dst: Region, leg: Leg): Steps {
  let begun = false;
  try {
    // One call either happens or does not, so it leaves nothing half done.
    if (isDirect(leg)) yield copyDirectly(leg);
    else {
      const onWrite = () => {
        begun = true;
      };
      yield* transfer(call, [leg], { onWrite });
    }
  } catch (error) {
    if (begun) markDamaged(dst, error);
    throw error;
  }
  markWritten(dst);
}

export const legOf = (dst: Region, src: Region, plan: Plan, context: Context): Leg => ({
  dst: dstEnd(dst, plan, context),
  src: srcEnd(src, plan, context),
  plan,
});
