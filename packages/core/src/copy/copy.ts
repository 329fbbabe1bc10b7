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
import { type Claim, nothingIsQueued } from '../order/operation.js';
import type { Steps } from '../order/task.js';

import { Cut, likeSource } from './packing.js';
import { copyDirectly } from './passage.js';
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
  staysInPlace,
} from './region.js';
import { isDirect, type Leg } from './route.js';
import { transferSmall } from './small-transfer.js';
import { spanOf } from './span.js';
import { transfer } from './transfer.js';

/** Small enough to stay in a cache between being written and being read. */
const ASIDE_BYTES = 8 * 2 ** 20;

export function copy(operation: string, dst: Region, src: Region): void {
  const plan = planCopy(operation, dst, src);
  if (plan) copyPlanned(operation, dst, src, plan);
}

export function copyPlanned(operation: string, dst: Region, src: Region, plan: Plan): void {
  const call = blockingCall(operation);
  // Most small copies need none of the machinery, which would cost more than they do.
  if (
    nothingIsQueued() &&
    !dst.memory.damage &&
    !src.memory.damage &&
    !mayOverlap(dst, src, plan)
  ) {
    const leg = legOf(call, dst, src, plan);
    if (isDirect(leg)) return void copyDirectly(leg)?.wait();
    if (transferSmall(leg)) return;
  }
  runBlocking(call, claimFor(call, dst, src), copySteps(call, dst, src, plan));
}

export async function copyAsync(call: Call, dst: Region, src: Region): Promise<void> {
  const plan = planCopy(call.operation, dst, src);
  if (!plan) return;
  await runAsync(call, claimFor(call, dst, src), copySteps(call, dst, src, plan));
  await completion(call, dst.memory.device);
}

const claimFor = ({ context }: Call, dst: Region, src: Region): Claim =>
  claimOf(context, [spanOf(dst)], [spanOf(src)]);

/** For an operation whose turn has come on both regions. */
export function* copySteps(call: Call, dst: Region, src: Region, plan: Plan): Steps {
  checkIntact(src);
  yield src.memory.device.driver?.prepare();
  yield dst.memory.device.driver?.prepare();
  call.signal?.throwIfAborted();
  let begun = false;
  const onWrite = () => {
    begun = true;
  };
  try {
    if (mayOverlap(dst, src, plan)) yield* copyOverlapping(call, dst, src, plan, onWrite);
    else yield* write(call, legOf(call, dst, src, plan), onWrite);
  } catch (error) {
    if (begun) markDamaged(dst, error);
    throw error;
  }
  markWritten(dst);
}

/** One call either happens or does not, so it leaves nothing half done and needs no `onWrite`. */
function* write(call: Call, leg: Leg, onWrite: () => void): Steps {
  if (isDirect(leg)) yield copyDirectly(leg);
  else yield* transfer(call, [leg], { onWrite });
}

/** Sets the source aside first: a piece at a time if each element stays where it is, else whole. */
function* copyOverlapping(
  call: Call,
  dst: Region,
  src: Region,
  plan: Plan,
  onWrite: () => void,
): Steps {
  const leg = legOf(call, dst, src, plan);
  const cut = new Cut(
    plan,
    likeSource(plan),
    staysInPlace(dst, src, plan) ? ASIDE_BYTES : Infinity,
  );
  const memory = yield* Memory.obtain(call.operation, src.memory.device, cut.boxes[0].nbytes);
  try {
    const aside = endAt(memory, 0, call.context);
    for (const { box, dstOffset, srcOffset } of cut.pieces()) {
      yield* transfer(call, [{ dst: aside, src: leg.src.at(srcOffset), plan: box.pack }], {});
      yield* write(call, { dst: leg.dst.at(dstOffset), src: aside, plan: box.unpack }, onWrite);
      onWrite();
    }
  } finally {
    memory.release();
  }
}

export const legOf = (call: Call, dst: Region, src: Region, plan: Plan) => ({
  dst: dstEnd(call, dst, plan),
  src: srcEnd(call, src, plan),
  plan,
});
