// Garbage collection as the safety net. Finalizers never run in a loop that does not yield, so the
// host's weak references are swept instead. One costs more than an allocation does, so a new storage
// first waits in a nursery, and most are disposed before they leave it.
import { host } from '../runtime/container.js';
import { takeBack } from './holds.js';
import type { Memory } from './memory.js';

/** An object that holds memory until it is disposed or collected. */
export interface Holder {
  memory: Memory | undefined;
  watch: number | undefined;
}

/** Below this many bytes in use, their doubling forces no collection. */
export const COLLECTION_FLOOR = 2 ** 30;
const NURSERY_SIZE = 4096;
/** Longer than most requests keep their tensors. */
const NURSERY_MS = 50;
const FEWEST_WATCHES_PER_SWEEP = 256;

const nursery: Holder[] = [];
let promotionQueued = false;
const onCollected = new Map<number, () => void>();
let watchesSinceSweep = 0;

/** Its callback follows each full collection, which is when there is something to sweep. */
const collections = new FinalizationRegistry(() => {
  awaitingCollection = false;
  sweep();
});
let awaitingCollection = false;

export function track(holder: Holder): void {
  if (nursery.push(holder) >= NURSERY_SIZE) promote();
  else if (!promotionQueued) {
    promotionQueued = true;
    setTimeout(promoteOnTime, NURSERY_MS).unref();
  }
}

function promoteOnTime(): void {
  promotionQueued = false;
  promote();
}

export function untrack(holder: Holder): void {
  if (holder.watch !== undefined) {
    host().watcher.unwatch(holder.watch);
    onCollected.delete(holder.watch);
    holder.watch = undefined;
  } else if (nursery[nursery.length - 1] === holder) nursery.pop();
}

export function keepUntilDisposed(holder: Holder): void {
  promote();
  untrack(holder);
}

export function whenCollected(watch: number, release: () => void): void {
  onCollected.set(watch, release);
  // A sweep visits every watch, so they are spaced in proportion.
  if (++watchesSinceSweep > FEWEST_WATCHES_PER_SWEEP + onCollected.size / 2) sweep();
  awaitCollection();
}

/** Forces a collection and frees all that was forgotten. */
export function reclaim(): void {
  promote();
  host().watcher.collectGarbage();
  sweep();
  takeBack(true);
}

export function sweep(): void {
  watchesSinceSweep = 0;
  for (const watch of onCollected.size > 0 ? host().watcher.sweep() : []) {
    onCollected.get(watch)?.();
    onCollected.delete(watch);
  }
  takeBack();
  awaitCollection();
}

function promote(): void {
  for (let holder = nursery.pop(); holder; holder = nursery.pop()) {
    if (!holder.memory || holder.watch !== undefined) continue;
    holder.watch = host().watcher.watch(holder);
    whenCollected(holder.watch, holder.memory.release.bind(holder.memory));
  }
}

function awaitCollection(): void {
  if (awaitingCollection || onCollected.size === 0) return;
  awaitingCollection = true;
  collections.register({}, undefined);
}
