// Waiting until a device is done with memory that is about to pass out of this thread's streams.
import type { Pending } from '../contract/host.js';
import { Lane } from '../order/lane.js';
import { Marker } from '../order/marker.js';
import type { Driver } from '../runtime/driver.js';
import type { Memory } from './memory.js';

/** For each device, a stream that only ever waits, so that no real work is held up. */
const waitingLanes = new Map<Driver, Lane>();
const deferred = new Map<() => void, Pending>();

/** The end of the device work submitted so far on the memory, unless that is known to be done. */
export function endOfWork({ device: { driver }, timeline }: Memory): Pending | undefined {
  if (!driver || !timeline) return undefined;
  const lane = waitingLanes.get(driver) ?? new Lane(driver, 'handovers');
  waitingLanes.set(driver, lane);
  timeline.precede(lane, true);
  return lane.end();
}

/** Calls `then` once `work` has ended. Failed work has ended too: its device runs no more of it. */
export function after(work: Pending | undefined, then: () => void): void {
  if (!work) {
    then();
    return;
  }
  const run = () => {
    if (deferred.delete(run)) then();
  };
  deferred.set(run, work);
  work.promise().then(run, run);
}

/** Does what `after` has put off, for a thread that may never reach its event loop. */
export function runDeferred(blocking: boolean): void {
  for (const [run, work] of deferred) {
    try {
      if (blocking) work.wait();
      else if (!(work instanceof Marker && work.query())) continue;
    } catch {}
    run();
  }
}

const upcoming = new Map<Driver, Pending>();

/** The end of every library's work on a device. All who ask in one turn share one wait. */
export function endOfAllWork(driver: Driver | undefined): Pending | undefined {
  const dlpack = driver?.backend.interop?.dlpack;
  if (!driver || !dlpack) return undefined;
  const shared = upcoming.get(driver);
  if (shared) return shared;
  let done = false;
  const begin = () => upcoming.get(driver) === work && upcoming.delete(driver);
  const promise = Promise.resolve().then(() => {
    if (!begin()) return undefined;
    return driver.callAsync('synchronize', () => dlpack.synchronizeAsync(driver.index));
  });
  const work: Pending = {
    promise: () => promise,
    wait() {
      begin();
      if (!done) driver.call('synchronize', () => dlpack.synchronize(driver.index));
      done = true;
    },
  };
  upcoming.set(driver, work);
  return work;
}
