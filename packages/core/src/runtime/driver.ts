import type { Backend, MemoryLimits } from '../contract/backend.js';
import type { Pending } from '../contract/host.js';
import { asBackendError, FerryError, fromBackend } from '../errors.js';
import { headStart } from '../order/task.js';
import { checkLimits } from './plugin-schema.js';

type Preparation = 'prepare' | 'prepareFlat';

/** The only way to a backend's device: every call is guarded, and every failure translated. */
export class Driver {
  readonly backend: Backend;
  readonly index: number;
  readonly name: string;
  #fault: unknown;
  readonly #preparing: { [Method in Preparation]?: Promise<void> } = {};
  readonly #prepared = { prepare: false, prepareFlat: false };
  #limits: Required<MemoryLimits> | undefined;
  readonly #peerAccess = new Map<Driver, boolean>();

  constructor(backend: Backend, index: number) {
    this.backend = backend;
    this.index = index;
    this.name = `${backend.type}:${index}`;
    this.#prepared.prepare = !backend.prepare;
  }

  get lost(): boolean {
    return this.#fault !== undefined;
  }

  get limits(): Required<MemoryLimits> {
    const { allocator } = this.backend;
    this.#limits ??= checkLimits(
      this.name,
      allocator.limits ? this.call('limits', () => allocator.limits?.(this.index)) : {},
    );
    return this.#limits;
  }

  call<T>(operation: string, work: (argument: unknown) => T, argument?: unknown): T {
    this.checkHealth(operation);
    try {
      const { guard } = this.backend;
      const previous = guard.getDevice?.() ?? this.index;
      if (previous === this.index) return work(argument);
      guard.setDevice?.(this.index);
      try {
        return work(argument);
      } finally {
        this.#restore(previous);
      }
    } catch (error) {
      throw this.translate(operation, error);
    }
  }

  async callAsync<T>(operation: string, start: () => Promise<T>): Promise<T> {
    return this.outcomeOf(operation, this.call(operation, start));
  }

  async outcomeOf<T>(operation: string, started: Promise<T>): Promise<T> {
    try {
      return await started;
    } catch (error) {
      throw this.translate(operation, error);
    }
  }

  checkHealth(operation: string): void {
    if (this.#fault === undefined) return;
    throw new FerryError(
      'DEVICE_FAULT',
      `${operation}: ${this.name} was lost to a fault (${asBackendError(this.#fault).message}); ` +
        'restart the process to use it again',
      { cause: this.#fault },
    );
  }

  /** Starts the device off the event loop, the first time. */
  prepare(): Pending | undefined {
    return this.#prepared.prepare ? undefined : this.#prepareBy('prepare');
  }

  /** The same, for a call that may need no kernel. */
  prepareFlat(): Pending | undefined {
    if (this.#prepared.prepare || !this.backend.prepareFlat) return this.prepare();
    return this.#prepared.prepareFlat ? undefined : this.#prepareBy('prepareFlat');
  }

  canAccess(peer: Driver): boolean {
    let granted = this.#peerAccess.get(peer);
    if (granted === undefined) {
      const engine = this.backend.copyEngine;
      const enable = () => engine.enablePeerAccess?.(this.index, peer.index) ?? false;
      granted = this.call('enablePeerAccess', enable);
      this.#peerAccess.set(peer, granted);
    }
    return granted;
  }

  #prepareBy(method: Preparation): Pending {
    return headStart(() => {
      this.#preparing[method] ??= this.callAsync('prepare', async () =>
        this.backend[method]?.(this.index),
      ).finally(() => {
        this.#prepared[method] = true;
      });
      return this.#preparing[method];
    });
  }

  /** Never throws, which would hide the outcome of work that is already queued. */
  #restore(device: number, retry = true): void {
    try {
      this.backend.guard.setDevice?.(device);
    } catch {
      if (retry) this.#restore(device, false);
    }
  }

  translate(operation: string, error: unknown): FerryError {
    if (asBackendError(error).fatal) this.#fault ??= error;
    this.checkHealth(operation);
    return fromBackend(`${operation} on ${this.name}`, error, 'DEVICE_FAULT');
  }
}
