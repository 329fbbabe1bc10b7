import type { DevicePlace } from '../contract/backend.js';
import type { HostSegment } from '../contract/host.js';
import { FerryError, translating } from '../errors.js';
import type { Resource } from '../order/operation.js';
import type { Steps } from '../order/task.js';
import type { Timeline } from '../order/timeline.js';
import { host } from '../runtime/container.js';
import { CPU, type Device, META } from '../runtime/device.js';
import type { Block } from './block-cache.js';
import type { Damage } from './damage.js';
import type { Pool, Wishes } from './pool.js';
import { whenCollected } from './reclaim.js';
import { forgetOrigin } from './snapshot.js';

/** The memory behind each buffer that `data()` gave out, in case it is borrowed back. */
const exposed = new WeakMap<ArrayBufferLike, Memory>();

/**
 * A storage's bytes, which live while it or an operation holds them. A resize moves them when its
 * turn comes, so an operation asks where they are only when its own does.
 */
export class Memory implements Resource {
  readonly device: Device;
  readonly pool: Pool | undefined;
  /** Undefined when there are no bytes, on `meta`, and for borrowed memory. */
  block: Block | undefined = undefined;
  /** As of the resizes that have run. A storage's own count includes those that are queued. */
  nbytes: number;
  /** On the host, the address of the first byte. */
  address = 0;
  identity: unknown = this;
  low = 0;
  high = Number.MAX_SAFE_INTEGER;
  damage: Damage | undefined = undefined;
  #holds = 1;

  /** The caller has the first hold. */
  constructor(device: Device, nbytes: number, pool?: Pool, block?: Block) {
    this.device = device;
    this.nbytes = nbytes;
    this.pool = pool;
    if (!pool || !block) return;
    this.block = block;
    block.users = 1;
    if (device === CPU) this.address = (block.segment as HostSegment).address + block.offset;
    const { account } = pool;
    account.allocated += block.size;
    if (account.allocated > account.peak) account.peak = account.allocated;
  }

  static allocate(operation: string, device: Device, nbytes: number, from?: Pool): Memory {
    if (device === META) return new Memory(device, nbytes);
    device.driver?.checkHealth(operation);
    const pool = from ?? device.pool;
    return new Memory(
      device,
      nbytes,
      pool,
      nbytes > 0 ? pool.allocate(operation, nbytes) : undefined,
    );
  }

  /** `allocate`, with any cache miss off the event loop. */
  static *obtain(
    operation: string,
    device: Device,
    nbytes: number,
    from?: Pool,
    wishes?: Wishes,
  ): Steps<Memory> {
    if (device === META || nbytes === 0) return Memory.allocate(operation, device, nbytes, from);
    device.driver?.checkHealth(operation);
    const pool = from ?? device.pool;
    return new Memory(device, nbytes, pool, yield* pool.obtain(operation, nbytes, wishes));
  }

  get capacity(): number {
    return this.block?.size ?? this.nbytes;
  }

  get timeline(): Timeline | undefined {
    return this.block?.timeline;
  }

  get pinned(): boolean {
    return this.device === CPU && this.pool !== undefined && this.pool !== CPU.pool;
  }

  place(offset: number): DevicePlace {
    const block = this.block as Block;
    return { device: this.device.index, segment: block.segment, offset: block.offset + offset };
  }

  /** Throws if the bytes can no longer be reached. */
  check(operation: string): void {
    this.device.driver?.checkHealth(operation);
  }

  hold(): void {
    this.#holds++;
  }

  release(): void {
    if (--this.#holds > 0) return;
    forgetOrigin(this);
    const { pool, block } = this;
    if (!pool || !block) return;
    pool.account.allocated -= block.size;
    if (--block.users === 0) pool.free(block);
  }

  /** Trades blocks with other memory of the same pool. */
  swapWith(other: Memory): void {
    [this.block, other.block] = [other.block, this.block];
    [this.address, other.address] = [other.address, this.address];
  }

  /** Keeps the present block out of the cache, though not as allocated. Returns the way to end that. */
  lend(): () => void {
    const { pool } = this;
    const block = this.block as Block;
    block.users++;
    return () => {
      if (--block.users === 0) pool?.free(block);
    };
  }

  /** Host bytes as a buffer that stays valid for as long as anything holds it. */
  expose(offset: number, nbytes: number): { buffer: ArrayBufferLike; byteOffset: number } {
    const block = this.block as Block;
    const segment = block.segment as HostSegment;
    const { buffer, watch } = translating('data', () =>
      host().memory.expose(segment, block.offset + offset, nbytes),
    );
    whenCollected(watch, this.lend());
    exposed.set(buffer, this);
    return { buffer, byteOffset: 0 };
  }
}

/**
 * Part of a caller's buffer. While no operation runs, an ordinary reference is enough; a running
 * one holds the backing store, since the caller could transfer the buffer meanwhile.
 */
export class BorrowedMemory extends Memory {
  readonly #buffer: ArrayBufferLike;
  readonly #byteOffset: number;
  readonly #byteLength: number;
  #operations = 0;
  #letGo: (() => void) | undefined;

  constructor(buffer: ArrayBufferLike, byteOffset = 0, nbytes = buffer.byteLength) {
    super(CPU, nbytes);
    this.#buffer = buffer;
    this.#byteOffset = byteOffset;
    this.#byteLength = buffer.byteLength;
    const base = host().memory.addressOf(buffer);
    this.address = this.low = base + byteOffset;
    this.high = this.low + Math.max(nbytes, 1);
    // By address, since two buffer objects can stand for the same memory.
    this.identity = exposed.get(buffer) ?? base;
  }

  override check(operation: string): void {
    if (this.#buffer.byteLength !== this.#byteLength) throw detached(operation);
  }

  override hold(): void {
    if (this.#operations++ === 0 && this.#byteLength > 0) {
      this.#letGo = host().memory.hold(this.#buffer);
    }
  }

  override release(): void {
    if (--this.#operations > 0) return;
    this.#letGo?.();
    this.#letGo = undefined;
  }

  override expose(offset: number): { buffer: ArrayBufferLike; byteOffset: number } {
    return { buffer: this.#buffer, byteOffset: this.#byteOffset + offset };
  }
}

export const detached = (operation: string): FerryError =>
  new FerryError(
    'DISPOSED',
    `${operation}: the borrowed buffer was detached; clone the tensor before transferring its buffer`,
  );
