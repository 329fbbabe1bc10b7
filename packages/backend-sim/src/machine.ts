import { setImmediate as nextTurn } from 'node:timers/promises';
import { AccessLog } from './access-log.js';
import { backendError } from './errors.js';
import { Faults } from './faults.js';
import type { Footprint } from './footprint.js';
import { HazardList } from './hazards.js';
import type { Settings, SimCall } from './options.js';
import { Random } from './random.js';
import { Scheduler } from './scheduler.js';

export class SimDevice {
  segments = 0;
  bytes = 0;
  events = 0;
  lost = false;
  /** The devices whose memory its strided copies may touch, besides its own. */
  readonly peers = new Set<number>();

  constructor(readonly name: string) {}
}

/** The state that the parts of one backend share, and the door that each call comes through. */
export class Machine {
  readonly devices: readonly SimDevice[];
  readonly scheduler: Scheduler;
  readonly hazards = new HazardList();
  readonly faults = new Faults();
  /** Transfers to and from host memory, by address. */
  readonly hostLog = new AccessLog();
  readonly pinned = new Set<Footprint>();
  readonly calls = new Map<SimCall, number>();
  current = 0;
  readonly #random: Random;
  readonly #hasCurrentDevice: boolean;

  constructor(readonly settings: Settings) {
    const { type, devices, seed, without } = settings;
    this.devices = Array.from({ length: devices }, (_, index) => new SimDevice(`${type}:${index}`));
    this.#random = new Random(seed);
    this.scheduler = new Scheduler(this.#random);
    this.#hasCurrentDevice = !without.includes('setDevice');
  }

  /**
   * Begins a call on a device that must be the current one. Like `count`, it comes before any
   * effect, so that a call that fails has none.
   */
  enter(call: SimCall, index: number): SimDevice {
    this.count(call, index);
    const device = this.working(call, index);
    if (this.#hasCurrentDevice && index !== this.current) {
      const current = this.devices[this.current].name;
      this.hazards.report('wrong-device', `${call} on ${device.name} while ${current} is current`);
    }
    return device;
  }

  /** Begins any call, and throws if an injected fault strikes it. */
  count(call: SimCall, index = this.current): void {
    this.calls.set(call, (this.calls.get(call) ?? 0) + 1);
    const fault = this.faults.strike(call);
    if (!fault) return;
    const device: SimDevice | undefined = this.devices[index];
    if (fault.fatal && device) {
      device.lost = true;
      this.scheduler.abandon(index);
    }
    const where = device?.name ?? this.settings.type;
    throw backendError(fault.code, `${call}: injected fault on ${where}`, fault.fatal);
  }

  device(call: SimCall, index: number): SimDevice {
    const { devices } = this;
    return devices[index] ?? this.refuse(call, `no device ${index} among ${devices.length}`);
  }

  /** The device, unless a fatal fault has struck it. */
  working(call: SimCall, index: number): SimDevice {
    const device = this.device(call, index);
    if (!device.lost) return device;
    throw backendError('DEVICE_FAULT', `${call}: ${device.name} was lost to a fatal fault`, true);
  }

  /** Fails a call that has no sensible answer. It is a hazard too, in case the error is caught. */
  refuse(call: SimCall, reason: string): never {
    this.hazards.report('invalid-call', `${call}: ${reason}`);
    throw backendError('INVALID_ARGUMENT', `${call}: ${reason}`);
  }

  /** Lets one or more turns of the event loop pass, so that promises settle out of order. */
  async delay(): Promise<void> {
    do await nextTurn();
    while (this.#random.oneIn(3));
  }
}
