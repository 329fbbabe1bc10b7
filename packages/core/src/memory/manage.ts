// What users can see and change of the caches.
import { checkCount } from '../checks.js';

import { host } from '../runtime/container.js';
import { CPU, type DeviceLike } from '../runtime/device.js';
import { resolveDevice } from '../runtime/devices.js';
import { platforms } from '../runtime/registry.js';
import { takeBack } from './holds.js';
import { sweep } from './reclaim.js';
import { Account } from './segments.js';

/** In bytes, for this thread. On the CPU, pinned memory is included. */
export interface MemoryStats {
  /** Held by tensors, by their pending work, and by those that they were shared with. */
  readonly allocated: number;
  /** The most that `allocated` has been. */
  readonly peak: number;
  /** Free for reuse. */
  readonly cached: number;
  /** Taken from the device: `allocated`, `cached`, staging buffers, and what `data()` arrays keep. */
  readonly reserved: number;
  /** The most that may be reserved. The CPU's is shared by the whole process. */
  readonly limit: number;
}

export function memoryStats(like: DeviceLike): MemoryStats {
  const device = resolveDevice('memoryStats', like);
  sweep();
  const account = device === CPU || device.driver ? device.pool.account : new Account('meta');
  const { allocated, peak, cached, reserved } = account;
  const limit = device === CPU ? host().memory.info().total : account.limit;
  return { allocated, peak, cached, reserved, limit };
}

/** Gives unused memory back to one device, or to all. */
export function emptyCache(like?: DeviceLike): void {
  const targets =
    like === undefined
      ? [CPU, ...platforms().flatMap((platform) => (platform.started ? platform.devices : []))]
      : [resolveDevice('emptyCache', like)];
  sweep();
  takeBack(true);
  for (const device of targets) {
    if (device === CPU || device.driver) device.pool.account.releaseUnused();
  }
}

/** Allocations that would pass the limit throw `OUT_OF_MEMORY`. Live tensors are never touched. */
export function setMemoryLimit(like: DeviceLike, bytes: number): void {
  const device = resolveDevice('setMemoryLimit', like);
  if (bytes !== Infinity) checkCount('setMemoryLimit', 'bytes', bytes);
  if (device === CPU) host().memory.setLimit(Math.min(bytes, Number.MAX_SAFE_INTEGER));
  else if (device.driver) device.pool.account.limit = bytes;
  if (memoryStats(device).reserved > bytes) emptyCache(device);
}
