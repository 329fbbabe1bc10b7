import { simBackend } from '@tensorferry/backend-sim';
import {
  type Backend,
  type Device,
  device,
  empty,
  fromBuffer,
  registerBackend,
  scope,
  type Tensor,
} from '@tensorferry/core';
import { during, skipUnless } from './check.js';
import { ASYNC, BLOCKING, type Mode } from './mode.js';
import type { Settings } from './options.js';

export const MiB = 2 ** 20;

const CASES_BY_EFFORT = { quick: 0.25, normal: 1, thorough: 20 };

let foreign: Device | undefined;

/** What one check works with. Its bytes depend only on the seed, and not on the checks before it. */
export class Rig {
  readonly backend: Backend | undefined;
  /** One or two of the backend's devices. */
  readonly devices: readonly Device[];
  readonly device: Device;
  readonly settings: Settings;
  /** The ways of calling that the backend supports. */
  readonly modes: readonly Mode[];
  /** For setting up and for looking at results. */
  readonly mode: Mode;
  #state: number;

  constructor(backend: Backend | undefined, devices: readonly Device[], settings: Settings) {
    this.backend = backend;
    this.devices = devices;
    this.device = devices[0];
    this.settings = settings;
    this.modes = !backend || backend.copyEngine.read ? [BLOCKING, ASYNC] : [ASYNC];
    this.mode = this.modes[0];
    this.#state = Math.imul(settings.seed + 1, 0x9e3779b1) || 1;
  }

  /** Skips the check if there is only one. */
  secondDevice(): Device {
    skipUnless(this.devices.length > 1, 'the backend has one device');
    return this.devices[1];
  }

  /** A device of another backend. Its own strided copies would be slow, so core does them. */
  foreignDevice(): Device {
    const type = 'conformance_partner';
    if (!foreign)
      registerBackend(simBackend({ type, devices: 1, without: ['planStrided', 'planScaled'] }));
    foreign ??= device(type);
    return foreign;
  }

  /** How many cases to try, given the number for normal effort. */
  cases(normal: number): number {
    return Math.ceil(normal * CASES_BY_EFFORT[this.settings.effort]);
  }

  /** Fresh bytes on each call, so that stale memory never looks right. */
  noise(nbytes: number): Uint8Array {
    const words = new Int32Array(Math.ceil(nbytes / 4));
    let state = this.#state;
    for (let index = 0; index < words.length; index++) {
      state ^= state << 13;
      state ^= state >>> 17;
      state ^= state << 5;
      words[index] = state;
    }
    this.#state = state;
    return new Uint8Array(words.buffer, 0, nbytes);
  }

  blank(nbytes: number, on = this.device): Tensor {
    return empty([nbytes], { dtype: 'uint8', device: on });
  }

  async upload(bytes: Uint8Array, on = this.device): Promise<Tensor> {
    const tensor = this.blank(bytes.length, on);
    await this.mode.copy(tensor, fromBuffer(bytes));
    return tensor;
  }

  async inEachMode(work: (mode: Mode) => Promise<void>): Promise<void> {
    for (const mode of this.modes) {
      await during(
        () => `with ${mode.name} calls`,
        () => scope(() => work(mode)),
      );
    }
  }
}
