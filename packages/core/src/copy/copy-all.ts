// Many copies as one operation.
import type { Call } from '../order/call.js';
import { breathe, NEXT_TURN, type Steps } from '../order/task.js';
import { CPU, type Device } from '../runtime/device.js';
import { copySteps, legOf } from './copy.js';
import type { Plan } from './plan.js';
import { checkIntact, markDamaged, markWritten, type Region } from './region.js';
import type { Leg } from './route.js';
import { transfer } from './transfer.js';

export interface PlannedCopy {
  readonly dst: Region;
  readonly src: Region;
  readonly plan: Plan;
}

/** The effect of the copies made one after another. For an operation whose turn has come. */
export function* copyInOrder(call: Call, copies: readonly PlannedCopy[]): Steps {
  if (areIndependent(copies)) return yield* copyTogether(call, copies);
  for (const [index, { dst, src, plan }] of copies.entries()) {
    yield breathe(index);
    yield* copySteps(call, dst, src, plan);
  }
}

/** No copy may write what another reads or writes. */
export function* copyTogether(call: Call, copies: readonly PlannedCopy[]): Steps {
  if (copies.length === 1)
    return yield* copySteps(call, copies[0].dst, copies[0].src, copies[0].plan);
  const devices = new Set<Device>();
  for (const { dst, src } of copies) devices.add(dst.memory.device).add(src.memory.device);
  for (const { driver } of devices) yield driver?.prepare();
  const legs: Leg[] = [];
  for (const { dst, src, plan } of copies) {
    // A yield for every item would cost more than the rest.
    if (breathe(legs.length)) yield NEXT_TURN;
    checkIntact(src);
    legs.push(legOf(call, dst, src, plan));
  }
  const begun = new Uint8Array(legs.length);
  const arrived = new Float64Array(legs.length);
  try {
    yield* transfer(call, legs, {
      onWrite(leg) {
        begun[leg] = 1;
      },
      onProgress(leg, elements) {
        arrived[leg] += elements;
      },
    });
  } catch (error) {
    for (const [leg, { dst, plan }] of copies.entries()) {
      if (arrived[leg] === plan.count) markWritten(dst);
      else if (begun[leg]) markDamaged(dst, error);
    }
    throw error;
  }
  for (const { dst } of copies) markWritten(dst);
}

interface Access {
  readonly low: number;
  readonly high: number;
  readonly writing: boolean;
}

/** Judged by spans alone. On the host, two borrowers of one buffer share addresses. */
function areIndependent(copies: readonly PlannedCopy[]): boolean {
  const accesses = new Map<unknown, Access[]>();
  const note = ({ memory, layout }: Region, width: number, writing: boolean) => {
    const space = memory.device === CPU ? CPU : memory.identity;
    const { address } = memory;
    const access = {
      low: address + layout.start * width,
      high: address + layout.end * width,
      writing,
    };
    const list = accesses.get(space);
    if (list) list.push(access);
    else accesses.set(space, [access]);
  };
  for (const { dst, src, plan } of copies) {
    note(dst, plan.dstWidth, true);
    note(src, plan.srcWidth, false);
  }
  for (const list of accesses.values()) {
    if (list.length === 1) continue;
    let [usedUpTo, writtenUpTo] = [0, 0];
    for (const { low, high, writing } of list.sort((a, b) => a.low - b.low)) {
      if (low < (writing ? usedUpTo : writtenUpTo)) return false;
      usedUpTo = Math.max(usedUpTo, high);
      if (writing) writtenUpTo = Math.max(writtenUpTo, high);
    }
  }
  return true;
}
