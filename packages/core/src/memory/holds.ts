// Note [Outside holders]
// Tickets, capsules and the tensors made from them all join one native count for their block. While
// that is above zero it is one hold on the memory here, and it keeps the segment by itself if this
// thread ends. When it reaches zero, on any thread, word comes back and the hold here is released.
import type { Hold } from '../contract/sharing.js';
import { host } from '../runtime/container.js';
import { forgetAddresses, noteAddresses } from './aliases.js';
import { after, endOfAllWork, runDeferred } from './idle.js';
import type { Memory } from './memory.js';

const counted = new Map<Hold, Memory>();
const latestCount = new WeakMap<Memory, Hold>();

/** Gives `addHolder` a hold on the memory's count, which is valid during the call. */
export function withCount<T>(memory: Memory, addHolder: (hold: Hold) => T): T {
  if (memory.joinedCount !== undefined) return addHolder(memory.joinedCount);
  const { sharing } = host();
  takeBack();
  const count = latestCount.get(memory);
  const hold = (count === undefined ? undefined : sharing.rejoin(count)) ?? openCount(memory);
  try {
    return addHolder(hold);
  } finally {
    sharing.letGo(hold);
  }
}

/** Releases what outside holders are done with. If `blocking`, it waits for their queued work. */
export function takeBack(blocking = false): void {
  for (const { count, hadCapsule } of counted.size > 0 ? host().sharing.takeEnded() : []) {
    const memory = counted.get(count) as Memory;
    counted.delete(count);
    // A consumer can queue transfers from pinned memory too.
    const driver = memory.device.driver ?? memory.pool?.source.pinnedFor?.();
    after(hadCapsule ? endOfAllWork(driver) : undefined, () => {
      memory.outsiders--;
      forgetAddresses(memory);
      memory.release();
    });
  }
  runDeferred(blocking);
}

function openCount(memory: Memory): Hold {
  const { sharing } = host();
  const count = sharing.openCount(memory.anchors());
  sharing.onEnded(takeBack);
  counted.set(count, memory);
  latestCount.set(memory, count);
  memory.hold();
  memory.outsiders++;
  noteAddresses(memory);
  return count;
}
