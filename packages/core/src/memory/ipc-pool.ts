import type { Device } from '../runtime/device.js';
import { Pool } from './pool.js';

/** What a driver maps into another process is whole pages of this size. */
export const IPC_PAGE = 2 ** 21;

const pools = new Map<Device, Pool>();

/** Gives each storage a segment that nothing else ever uses, since other processes see all of it. */
export function ipcPool(device: Device): Pool {
  const pool =
    pools.get(device) ?? new Pool({ ...device.pool.source, splittable: false, singleUse: true });
  pools.set(device, pool);
  return pool;
}
