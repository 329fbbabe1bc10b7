// The one copy path, from one region to another.
import { Memory } from '../memory/memory.js';
import {
  blockingCall,
  type Call,
  claimOf,
  completion,
  runAsync,
  runBlocking,
} from '../order/call.js';
import { nothingIsQueued } from '../order/operation.js';
import type { Steps } from '../order/task.js';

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
  const call = blockingCall(operation);
  // Most small copies need none of the machinery, which would cost more than they do.
  if (nothingIsQueued() && !dst.memory.damage && !src.memory.damage) {
    const leg = legOf(call, dst, src, plan);
    if (!mayOverlap(dst, src, plan) && isDirect(leg)) {
      copyDirectly(leg)?.wait();
      return;
    }
  }
  runBlocking(
    call,
    claimOf(call.context, [dst.memory], [src.memory]),
    copySteps(call, dst, src, plan),
  );
}

export async function copyAsync(call: Call, dst: Region, src: Region): Promise<void> {
  const plan = planCopy(call.operation, dst, src);
  if (!plan) return;
  await runAsync(
    call,
    claimOf(call.context, [dst.memory], [src.memory]),
    copySteps(call, dst, src, plan),
  );
  await completion(call, dst.memory.device);
}

/** For an operation whose turn has come on both regions. */
export function* copySteps(call: Call, dst: Region, src: Region, plan: Plan): Steps {
  checkIntact(src);
  yield src.memory.device.driver?.prepare();
  yield dst.memory.device.driver?.prepare();
  call.signal?.throwIfAborted();
  const leg = legOf(call, dst, src, plan);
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

export const legOf = (call: Call, dst: Region, src: Region, plan: Plan): Leg => ({
  dst: dstEnd(call, dst, plan),
  src: srcEnd(call, src, plan),
  plan,
});
