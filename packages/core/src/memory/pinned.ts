import type { Backend } from '../contract/backend.js';
import type { Driver } from '../runtime/driver.js';
import { Pool } from './pool.js';
import { pinnedSegments } from './segments.js';

const pools = new Map<Backend, { pool: Pool; drivers: Set<Driver> }>();

/** Host memory that is pinned for all of a backend's devices, if it can pin. */
export function pinnedPool(driver: Driver | undefined): Pool | undefined {
  if (!driver?.backend.allocator.pin) return undefined;
  const { backend } = driver;
  let entry = pools.get(backend);
  if (!entry) {
    const drivers = new Set<Driver>();
    entry = { pool: new Pool(pinnedSegments(backend, drivers)), drivers };
    pools.set(backend, entry);
  }
  entry.drivers.add(driver);
  return entry.pool;
}
