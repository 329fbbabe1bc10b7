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
  #prepared: boolean;

  constructor(backend: Backend) {
    this.backend = backend;
    this.#prepared = !backend.prepare;
  }

  get started(): boolean {
    return this.#devices !== undefined;
  }

  get devices(): readonly Device[] {
    if (this.#devices) return this.#devices;
    const length = this.#countDevices();
    if (length === undefined) return [];
    this.#devices = Array.from(
      { length },
      (_, index) => new Device(this.backend.type, new Driver(this.backend, index)),
    );
    return this.#devices;
  }

  /** Starts the driver off the event loop. */
  prepare(): Pending | undefined {
    if (this.started || this.#prepared) return undefined;
    return headStart(async () => {
      try {
        host();
        this.#preparing ??= this.backend.prepare?.();
        await this.#preparing;
      } finally {
        this.#prepared = true;
      }
    });
  }

  /** Undefined while a backend that only starts asynchronously has yet to. */
  #countDevices(): number | undefined {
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
      if (asBackendError(error).code === 'UNSUPPORTED' && !this.#prepared) return undefined;
      this.problem = problemOf(error);
      return 0;
    }
  }
}
