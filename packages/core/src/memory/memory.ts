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
import type { Pool } from './pool.js';
import { whenCollected } from './reclaim.js';
import { forgetOrigin } from './snapshot.js';

/** The memory behind each buffer that `data()` gave out, in case it is borrowed back. */
const exposed = new WeakMap<ArrayBufferLike, Memory>();

/** One allocation. It stays put while a storage or an operation holds it. */
export class Memory implements Resource {
  readonly device: Device;
  readonly pool: Pool | undefined;
  /** Undefined when there are no bytes, on `meta`, and for borrowed memory. */
  readonly block: Block | undefined;
  /** On the host, the address of the first byte. */
  address = 0;
  identity: object = this;
  damage: Damage | undefined = undefined;
  #holds = 1;
  /** Users of the bytes that do not count as allocated: `data()` arrays and staging. */
  #loans = 0;

  /** The caller has the first hold. */
  constructor(device: Device, pool?: Pool, block?: Block) {
    this.device = device;
    this.pool = pool;
    this.block = block;
    if (!pool || !block) return;
    if (device === CPU) this.address = (block.segment as HostSegment).address + block.offset;
    const { account } = pool;
    account.allocated += block.size;
    if (account.allocated > account.peak) account.peak = account.allocated;
  }

  static allocate(operation: string, device: Device, nbytes: number, from?: Pool): Memory {
    if (device === META) return new Memory(device);
    device.driver?.checkHealth(operation);
    const pool = from ?? device.pool;
    return new Memory(device, pool, nbytes > 0 ? pool.allocate(operation, nbytes) : undefined);
  }

  /** `allocate`, with any cache miss off the event loop. */
  static *obtain(
    operation: string,
    device: Device,
    nbytes: number,
    from?: Pool,
    batch?: number,
  ): Steps<Memory> {
    if (device === META || nbytes === 0) return Memory.allocate(operation, device, nbytes, from);
    device.driver?.checkHealth(operation);
    const pool = from ?? device.pool;
    return new Memory(device, pool, yield* pool.obtain(operation, nbytes, batch));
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
    if (--this.#holds > 0 || !this.pool || !this.block) return;
    this.pool.account.allocated -= this.block.size;
    forgetOrigin(this);
    if (this.#loans === 0) this.pool.free(this.block);
  }

  /** Keeps the block out of the cache past the last hold. Returns the way to end that. */
  lend(): () => void {
    this.#loans++;
    return () => {
      if (--this.#loans === 0 && this.#holds === 0) this.pool?.free(this.block as Block);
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

  constructor(buffer: ArrayBufferLike, byteOffset: number) {
    super(CPU);
    this.#buffer = buffer;
    this.#byteOffset = byteOffset;
    this.#byteLength = buffer.byteLength;
    this.address = host().memory.addressOf(buffer) + byteOffset;
    this.identity = exposed.get(buffer) ?? buffer;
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
