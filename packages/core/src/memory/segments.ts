// Where a pool's segments come from: a device, the host, or the host with pinning.
import type { Backend, HostSpan, MemoryInfo } from '../contract/backend.js';
import type { HostSegment } from '../contract/host.js';
import type { Hold, Keeper } from '../contract/sharing.js';
import { host } from '../runtime/container.js';
import type { Driver } from '../runtime/driver.js';
import type { Pool } from './pool.js';

export interface SegmentSource {
  readonly account: Account;
  allocate(nbytes: number): unknown;
  allocateAsync?: ((nbytes: number) => Promise<unknown>) | undefined;
  free(segment: unknown): void;
  isSpoiled?: ((segment: unknown) => boolean | undefined) | undefined;
  info(): MemoryInfo | undefined;
  readonly maxSegmentBytes: number;
  readonly splittable: boolean;
  /** A freed segment goes straight back to the backend. */
  readonly singleUse?: boolean;
  /** New holds that would keep a segment if this thread ended. */
  anchors(segment: unknown): Hold[];
  /** For pinned memory, a device that it is pinned for. */
  pinnedFor?(): Driver;
}

/** What one device's pools have in common. */
export class Account {
  readonly name: string;
  readonly pools: Pool[] = [];
  /** Bytes that tensors and their pending work hold, and the most that they ever held. */
  allocated = 0;
  peak = 0;
  /** Bytes taken from the backend. */
  reserved = 0;
  limit = Infinity;
  /** The fewest bytes in use since the last forced collection. */
  lowWater = 0;
  /** Frees staging buffers that no transfer is using. */
  releaseStaging = () => {};

  constructor(name: string) {
    this.name = name;
  }

  get cached(): number {
    return this.pools.reduce((sum, pool) => sum + pool.cached, 0);
  }

  get inUse(): number {
    return this.reserved - this.cached;
  }

  releaseUnused(): void {
    this.releaseStaging();
    for (const pool of this.pools) {
      for (const block of pool.unusedSegments()) pool.releaseSegment(block);
    }
  }
}

export const HOST_ACCOUNT = new Account('cpu');

export const hostSpan = (address: number, nbytes: number): HostSpan => ({
  address,
  nbytes,
  bytes: () => host().memory.view(address, nbytes),
});

const adopted = (keeper: Keeper | undefined): Hold[] =>
  keeper ? [host().sharing.adopt(keeper)] : [];

export function hostSegments(): SegmentSource {
  const { memory, sharing } = host();
  return {
    account: HOST_ACCOUNT,
    allocate: (nbytes) => memory.allocate(nbytes),
    free: (segment: HostSegment) => memory.free(segment),
    info: () => memory.info(),
    maxSegmentBytes: Number.MAX_SAFE_INTEGER,
    splittable: true,
    anchors: (segment: HostSegment) => [sharing.holdSegment(segment)],
  };
}

/** `drivers` are the devices that have asked for it. Any one that still works can pin for all. */
export function pinnedSegments(backend: Backend, drivers: ReadonlySet<Driver>): SegmentSource {
  const { memory, sharing } = host();
  const { allocator, interop } = backend;
  const working = (): Driver => [...drivers].reduce((best, next) => (best.lost ? next : best));
  const spanOf = ({ address, nbytes }: HostSegment) => hostSpan(address, nbytes);
  const giveBack = (segment: HostSegment, error: unknown): never => {
    memory.free(segment);
    throw error;
  };
  return {
    ...hostSegments(),
    allocate(nbytes) {
      const segment = memory.allocate(nbytes);
      const driver = working();
      try {
        driver.call('pin', () => allocator.pin?.(driver.index, spanOf(segment)));
      } catch (error) {
        giveBack(segment, error);
      }
      return segment;
    },
    allocateAsync:
      allocator.pinAsync &&
      (async (nbytes) => {
        const segment = memory.allocate(nbytes);
        const driver = working();
        await driver
          .callAsync('pin', async () => allocator.pinAsync?.(driver.index, spanOf(segment)))
          .catch((error) => giveBack(segment, error));
        return segment;
      }),
    free(segment: HostSegment) {
      const driver = working();
      driver.call('unpin', () => allocator.unpin?.(driver.index, spanOf(segment)));
      memory.free(segment);
    },
    anchors: (segment: HostSegment) => [
      ...adopted(interop?.keepPinned?.(working().index, spanOf(segment))),
      sharing.holdSegment(segment),
    ],
    pinnedFor: working,
  };
}

export function deviceSegments(driver: Driver): SegmentSource {
  const { index } = driver;
  const { allocator, interop } = driver.backend;
  return {
    account: new Account(driver.name),
    maxSegmentBytes: driver.limits.maxSegmentBytes,
    // One tensor's failure must not spoil the memory of others.
    splittable: driver.limits.splittable && !allocator.isSpoiled,
    allocate: (nbytes) => driver.call('allocate', () => allocator.allocate(index, nbytes)),
    allocateAsync:
      allocator.allocateAsync &&
      ((nbytes) =>
        driver.callAsync('allocate', async () => allocator.allocateAsync?.(index, nbytes))),
    free: (segment) => driver.call('free', () => allocator.free(index, segment)),
    isSpoiled:
      allocator.isSpoiled &&
      ((segment) => driver.call('isSpoiled', () => allocator.isSpoiled?.(index, segment))),
    anchors: (segment) => adopted(driver.call('keep', () => interop?.keep(index, segment))),
    info: () => driver.call('memoryInfo', () => allocator.memoryInfo?.(index)),
  };
}
