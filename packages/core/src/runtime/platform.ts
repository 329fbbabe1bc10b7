import type { Backend } from '../contract/backend.js';
import type { Pending } from '../contract/host.js';
import { asBackendError, show } from '../errors.js';
import { headStart } from '../order/task.js';
import { host } from './container.js';
import { Device } from './device.js';
import { Driver } from './driver.js';

export interface Problem {
  readonly cause: string;
  readonly cure?: string;
}

export function problemOf(thrown: unknown): Problem {
  const { message, cure } = asBackendError(thrown);
  return { cause: message, cure };
}

/** A registered backend and its devices. It starts when they are first asked for. */
export class Platform {
  readonly backend: Backend;
  /** Why it has no devices, once started. */
  problem: Problem | undefined;
  #devices: readonly Device[] | undefined;
  #preparing: Promise<void> | undefined;

  constructor(backend: Backend) {
    this.backend = backend;
  }

  get started(): boolean {
    return this.#devices !== undefined;
  }

  get devices(): readonly Device[] {
    this.#devices ??= Array.from(
      { length: this.#countDevices() },
      (_, index) => new Device(this.backend.type, new Driver(this.backend, index)),
    );
    return this.#devices;
  }

  /** Starts the driver off the event loop. */
  prepare(): Pending | undefined {
    if (this.started || !this.backend.prepare) return undefined;
    return headStart(() => {
      host();
      this.#preparing ??= this.backend.prepare?.();
      return this.#preparing;
    });
  }

  #countDevices(): number {
    try {
      // Cleanup hooks run in reverse, and a backend's must run while host memory is still there.
      host();
      const count = this.backend.guard.deviceCount();
      if (!Number.isSafeInteger(count) || count < 0) {
        throw new Error(`deviceCount returned ${show(count)}`);
      }
      if (count === 0) this.problem = { cause: 'the backend found no devices' };
      return count;
    } catch (error) {
      this.problem = problemOf(error);
      return 0;
    }
  }
}
