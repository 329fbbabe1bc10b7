import type { Pending } from '../contract/host.js';
import { Memory } from '../memory/memory.js';
import type { Pool } from '../memory/pool.js';
import { type Steps, Task } from '../order/task.js';
import { CPU } from '../runtime/device.js';

export const SLOTS = 8;
export const SLOT_BYTES = 8 * 2 ** 20;

/** A chunk's claim on a slot. Anyone may drive it to its end, which runs no user code. */
export interface Tenant {
  /** Ends once the slot's bytes are no longer needed, and never fails. */
  vacate(): Steps;
}

interface Slot {
  readonly address: number;
  tenant: Tenant | undefined;
}

const rings = new Map<object, Ring>();
/** Pinning a ring is slow, so transfers that start together wait for the first one's. */
const opening = new Map<object, Pending>();

const IDLE_MS = 10_000;
let idleTimer: NodeJS.Timeout | undefined;

/** Staging buffers in host memory. Slots go round in the order they were asked for. */
export class Ring {
  readonly #slots: readonly Slot[];
  readonly #giveBack: () => void;
  #leases = 0;
  #users = 0;

  private constructor(memory: Memory) {
    this.#slots = Array.from({ length: SLOTS }, (_, index) => ({
      address: memory.address + index * SLOT_BYTES,
      tenant: undefined,
    }));
    this.#giveBack = memory.lend();
    memory.release();
  }

  /** There is one ring for each key. The caller must `close` it. */
  static *open(operation: string, pool: Pool, key: object): Steps<Ring> {
    while (!rings.has(key)) {
      let task = opening.get(key);
      if (!task) {
        task = new Task(Ring.#create(operation, pool, key));
        opening.set(key, task);
      }
      try {
        yield task;
      } finally {
        if (opening.get(key) === task) opening.delete(key);
      }
    }
    const ring = rings.get(key) as Ring;
    ring.#users++;
    return ring;
  }

  static *#create(operation: string, pool: Pool, key: object): Steps {
    pool.account.releaseStaging = releaseIdleRings;
    rings.set(key, new Ring(yield* Memory.obtain(operation, CPU, SLOTS * SLOT_BYTES, pool)));
  }

  close(): void {
    if (--this.#users > 0) return;
    idleTimer ??= setTimeout(releaseIdleRings, IDLE_MS).unref();
    idleTimer.refresh();
  }

  /** Takes the next slot at once; its memory is the tenant's when the steps end. */
  *lease(tenant: Tenant): Steps<number> {
    const slot = this.#slots[this.#leases++ % SLOTS];
    const previous = slot.tenant;
    slot.tenant = tenant;
    if (previous) yield* previous.vacate();
    return slot.address;
  }

  releaseIfIdle(): boolean {
    if (this.#users > 0) return false;
    for (const { tenant } of this.#slots) if (tenant) new Task(tenant.vacate()).wait();
    this.#giveBack();
    return true;
  }
}

export function releaseRing(key: object): void {
  if (rings.get(key)?.releaseIfIdle()) rings.delete(key);
}

function releaseIdleRings(): void {
  for (const key of rings.keys()) releaseRing(key);
}
