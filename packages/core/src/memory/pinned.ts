import type { Backend } from '../contract/backend.js';
import type { Driver } from '../runtime/driver.js';
import { Pool } from './pool.js';
import { pinnedSegments } from './segments.js';

const pools = new Map<Backend, Pool>();

/** Host memory that is pinned for all of a backend's devices, if it can pin. */
export function pinnedPool(driver: Driver | undefined): Pool | undefined {
  if (!driver?.backend.allocator.pin) return undefined;
  let pool = pools.get(driver.backend);
  if (!pool) {
    pool = new Pool(pinnedSegments(driver));
    pools.set(driver.backend, pool);
  }
  return pool;
}
