import type { DevicePlace } from '../contract/backend.js';
import type { HostSegment } from '../contract/host.js';
import type { Hold } from '../contract/sharing.js';
import { FerryError, invalid, translating } from '../errors.js';
import type { Resource } from '../order/operation.js';
import type { Steps } from '../order/task.js';
import type { Timeline } from '../order/timeline.js';
import { host } from '../runtime/container.js';
import { CPU, type Device, META } from '../runtime/device.js';
import { tracer } from '../trace/tracer.js';
import type { Block } from './block-cache.js';
import type { Damage } from './damage.js';
import type { Pool, Wishes } from './pool.js';
import { whenCollected } from './reclaim.js';
import { forgetOrigin } from './snapshot.js';

export interface Exposure {
  readonly buffer: ArrayBufferLike;
  readonly byteOffset: number;
}

/** Where each buffer that `data()` gave out starts in its owner, in case it is borrowed back. */
const exposed = new WeakMap<ArrayBufferLike, { identity: unknown; low: number }>();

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
  /** On the host, the address of the first byte. On a device, it is only for comparing aliases. */
  address = 0;
  identity: unknown = this;
  /** Where the first byte lies among all that have this identity. */
  low = 0;
  high = Number.MAX_SAFE_INTEGER;
  damage: Damage | undefined = undefined;
  /** Loans under way and counts of outside holders, during which the bytes must not move. */
  outsiders = 0;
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
    tracer?.memory('allocate', account, block.size);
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

  /** `obtain` for a batch, where that would need no waiting. */
  static fromCache(
    device: Device,
    nbytes: number,
    from: Pool | undefined,
    batch: number,
  ): Memory | undefined {
    if (device === META || nbytes === 0 || device.driver?.lost) return undefined;
    const pool = from ?? device.pool;
    const block = pool.fromCache(nbytes, batch);
    return block && new Memory(device, nbytes, pool, block);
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

  /** The address that native code knows the first byte by, if the device has addresses. */
  get pointer(): number | undefined {
    const { device, block } = this;
    if (device === CPU) return this.address;
    const interop = device.driver?.backend.interop;
    return interop && (block ? interop.addressOf(block.segment) + block.offset : 0);
  }

  get readOnly(): boolean {
    return false;
  }

  /** No pool of this thread made it. */
  get borrowed(): boolean {
    return false;
  }

  /** Its storage has a hold on it, which disposal or garbage collection must release. */
  get needsRelease(): boolean {
    return this.pool !== undefined;
  }

  /** For memory that came by a ticket, its hold on the sender's count. */
  get joinedCount(): Hold | undefined {
    return undefined;
  }

  place(offset: number): DevicePlace {
    const block = this.block as Block;
    return { device: this.device.index, segment: block.segment, offset: block.offset + offset };
  }

  /** Throws if the bytes can no longer be reached. */
  check(operation: string): void {
    this.device.driver?.checkHealth(operation);
  }

  checkWritable(operation: string): void {
    if (!this.readOnly) return;
    throw invalid(operation, 'the tensor was imported as read-only; write to a clone() of it');
  }

  /** New holds that would keep the bytes if this thread ended. */
  anchors(): Hold[] {
    return this.pool && this.block ? this.pool.source.anchors(this.block.segment) : [];
  }

  hold(): void {
    this.#holds++;
  }

  release(): void {
    if (--this.#holds === 0) this.free();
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
  expose(offset: number, nbytes: number): Exposure {
    const exposure = this.exposeBytes(offset, nbytes);
    exposed.set(exposure.buffer, { identity: this.identity, low: this.low + offset });
    return exposure;
  }

  protected exposeBytes(offset: number, nbytes: number): Exposure {
    const block = this.block as Block;
    const segment = block.segment as HostSegment;
    const { buffer, watch } = translating('data', () =>
      host().memory.expose(segment, block.offset + offset, nbytes),
    );
    whenCollected(watch, this.lend());
    return { buffer, byteOffset: 0 };
  }

  protected free(): void {
    forgetOrigin(this);
    const { pool, block } = this;
    if (!pool || !block) return;
    pool.account.allocated -= block.size;
    tracer?.memory('free', pool.account, block.size);
    if (--block.users === 0) pool.free(block);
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
    // By address, since two buffer objects can stand for the same memory.
    const { identity, low } = exposed.get(buffer) ?? { identity: base, low: base };
    this.address = base + byteOffset;
    this.identity = identity;
    this.low = low + byteOffset;
    this.high = this.low + Math.max(nbytes, 1);
  }

  override get borrowed(): boolean {
    return true;
  }

  override anchors(): Hold[] {
    return this.#byteLength > 0 ? [host().sharing.holdBuffer(this.#buffer)] : [];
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

  override expose(offset: number): Exposure {
    return { buffer: this.#buffer, byteOffset: this.#byteOffset + offset };
  }
}

export const detached = (operation: string): FerryError =>
  new FerryError(
    'DISPOSED',
    `${operation}: the borrowed buffer was detached; clone the tensor before transferring its buffer`,
  );
