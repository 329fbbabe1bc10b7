import { Memory } from '../memory/memory.js';
import { type Pool, roundUp } from '../memory/pool.js';
import { type Steps, Task } from '../order/task.js';
import { CPU } from '../runtime/device.js';

export const SLOTS = 8;
export const SLOT_BYTES = 8 * 2 ** 20;

interface Size {
  readonly slots: number;
  readonly slotBytes: number;
  /** How many such rings one key may have, so that transfers at once need not share. */
  readonly most: number;
}

/** Small copies have a ring of their own, and so never wait for a large one's slot. */
const SMALL: Size = { slots: 32, slotBytes: 256 * 1024, most: 1 };
const LARGE: Size = { slots: SLOTS, slotBytes: SLOT_BYTES, most: 2 };
/** A second ring is only a convenience, so it is made only with room for this many. */
const ROOM_TO_SPARE = 16;

/** A chunk's claim on a slot. Anyone may drive it to its end, which runs no user code. */
export interface Tenant {
  /** Ends once the slot's bytes are no longer needed, and never fails. */
  vacate(): Steps;
}

interface Slot {
  readonly address: number;
  tenant: Tenant | undefined;
  /** Where its next chunk goes, if that fits. */
  next: number;
}

const rings = new Set<Ring>();

const PAGE = 4096;
const IDLE_MS = 10_000;
let idleTimer: NodeJS.Timeout | undefined;

/** Staging buffers in host memory. Slots go round in the order they were asked for. */
export class Ring {
  readonly #key: object;
  readonly #size: Size;
  /** Pinning a ring is slow, so transfers that start together wait for the first one's. */
  readonly #made: Task;
  #slots: readonly Slot[] = [];
  #giveBack: (() => void) | undefined;
  #leases = 0;
  #users = 0;

  private constructor(operation: string, pool: Pool, key: object, size: Size) {
    this.#key = key;
    this.#size = size;
    this.#made = new Task(this.#make(operation, pool));
  }

  /** One of the key's rings, with slots of at least `nbytes`. The caller must `close` it. */
  static *open(operation: string, pool: Pool, key: object, nbytes: number): Steps<Ring> {
    const size = nbytes <= SMALL.slotBytes ? SMALL : LARGE;
    const ring = Ring.#leastUsed(pool, key, size) ?? new Ring(operation, pool, key, size);
    rings.add(ring);
    ring.#users++;
    try {
      yield ring.#made;
    } catch (error) {
      rings.delete(ring);
      throw error;
    }
    return ring;
  }

  /** Blocks for a slot that holds `nbytes`, if the key's small ring is open and that is small. */
  static leaseSmall(key: object, nbytes: number, tenant: Tenant): number | undefined {
    if (nbytes > SMALL.slotBytes) return undefined;
    for (const ring of rings) {
      if (ring.#key !== key || ring.#size !== SMALL || ring.#slots.length === 0) continue;
      return new Task(ring.lease(tenant, nbytes)).wait();
    }
    return undefined;
  }

  /** Undefined if a new one would serve better. */
  static #leastUsed(pool: Pool, key: object, size: Size): Ring | undefined {
    let best: Ring | undefined;
    let count = 0;
    for (const ring of rings) {
      if (ring.#key !== key || ring.#size !== size) continue;
      if (!best || ring.#users < best.#users) best = ring;
      count++;
    }
    if (!best || best.#users === 0 || count === size.most) return best;
    const free = pool.source.info()?.free ?? Infinity;
    return free < ROOM_TO_SPARE * size.slots * size.slotBytes ? best : undefined;
  }

  /** Frees the rings that no transfer is using: all of them, or one key's. */
  static releaseIdle(key?: object): void {
    for (const ring of rings) {
      if (ring.#users > 0 || (key && ring.#key !== key)) continue;
      rings.delete(ring);
      for (const { tenant } of ring.#slots) if (tenant) new Task(tenant.vacate()).wait();
      ring.#giveBack?.();
    }
  }

  close(): void {
    if (--this.#users > 0) return;
    idleTimer ??= setTimeout(Ring.releaseIdle, IDLE_MS).unref();
    idleTimer.refresh();
  }

  /**
   * Takes the next slot at once; `nbytes` of it are the tenant's when the steps end. Short chunks use
   * its parts in turn, since the link is slow to reach bytes that are still in a core's own cache.
   */
  *lease(tenant: Tenant, nbytes: number): Steps<number> {
    const slot = this.#slots[this.#leases++ % this.#slots.length];
    const previous = slot.tenant;
    const offset = slot.next + nbytes <= this.#size.slotBytes ? slot.next : 0;
    slot.tenant = tenant;
    slot.next = offset + roundUp(nbytes, PAGE);
    if (previous) yield* previous.vacate();
    return slot.address + offset;
  }

  *#make(operation: string, pool: Pool): Steps {
    const { slots, slotBytes } = this.#size;
    pool.account.releaseStaging = Ring.releaseIdle;
    const memory = yield* Memory.obtain(operation, CPU, slots * slotBytes, pool);
    this.#slots = Array.from({ length: slots }, (_, index) => ({
      address: memory.address + index * slotBytes,
      tenant: undefined,
      next: 0,
    }));
    this.#giveBack = memory.lend();
    memory.release();
  }
}
