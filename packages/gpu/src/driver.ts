// Finds the driver, starts it, lists the devices and gives its statuses their meaning.
import { fileURLToPath } from 'node:url';
import type { DriverFailure, DriverHandle } from './addon.js';
import { Device } from './device.js';
import { GpuError, messageOf, unavailable } from './errors.js';
import { openFirst } from './libraries.js';
import { Session, type Steps, slow } from './session.js';
import type { Settings } from './settings.js';
import type { Vendor } from './vendor.js';

export class Driver {
  readonly vendor: Vendor;
  readonly settings: Settings;
  readonly session: Session;
  /** These two are set by `start`. */
  handle: DriverHandle = 0;
  version = 0;
  #devices: readonly Device[] | undefined;

  /** Loads the addon, and nothing of the vendor's yet. */
  constructor(vendor: Vendor, settings: Settings) {
    this.vendor = vendor;
    this.settings = settings;
    const addon = fileURLToPath(new URL(`${vendor.type}.node`, vendor.buildFolder));
    try {
      this.session = new Session(addon, (failure) => this.#explain(failure));
    } catch (error) {
      throw unavailable(
        `cannot load ${addon} (${messageOf(error).split('\n')[0]})`,
        'Install tensorferry from source on this machine, which needs a C++ compiler.',
      );
    }
  }

  get devices(): readonly Device[] {
    return this.#devices ?? this.session.runNow(this.start());
  }

  device(index: number): Device {
    const device = this.devices[index];
    if (device) return device;
    throw new GpuError('DEVICE_UNAVAILABLE', `there is no ${this.vendor.type}:${index}`);
  }

  /** Several runs may overlap. The native calls are safe to repeat, and the first result stays. */
  *start(): Steps<readonly Device[]> {
    if (this.#devices) return this.#devices;
    const { driver: table } = this.vendor;
    const library = yield* openFirst('openDriver', {
      name: `the ${table.name}`,
      paths: this.settings.driverLibraries(),
      symbols: table.symbols,
      cure: this.settings.driverCure(),
    });
    this.handle = library.handle;
    const count = yield* this.#countGpus();
    this.#devices ??= this.settings.ordinals(count).map((ordinal, index, ordinals) => {
      const replica = ordinals.slice(0, index).filter((earlier) => earlier === ordinal).length;
      return new Device(this, { index, ordinal, replica });
    });
    return this.#devices;
  }

  *#countGpus(): Steps<number> {
    const { driver: table, statuses } = this.vendor;
    const { now } = this.session;
    try {
      if (table.needsExitGuard) yield* slow('guardExit', this.handle);
      this.version = now.driverVersion(this.handle);
      if (this.version < table.minimumVersion) {
        const [found, needed] = [this.version, table.minimumVersion].map(table.formatVersion);
        const message = `the ${table.name} supports ${found}, and ${needed} or later is needed`;
        throw unavailable(message, table.cures.outdated);
      }
      yield* slow('start', this.handle);
      const count = now.deviceCount(this.handle);
      if (count > 0) return count;
      const cure = statuses.known[statuses.noDevice]?.cure;
      throw new GpuError('DEVICE_UNAVAILABLE', `the ${table.name} finds no device`, { cure });
    } catch (error) {
      const cure = error instanceof GpuError ? error.cure : undefined;
      throw unavailable(messageOf(error), cure ?? table.cures.broken);
    }
  }

  #explain(failure: DriverFailure | string): GpuError {
    if (typeof failure === 'string') return new GpuError('DEVICE_FAULT', failure);
    const { call, status, context } = failure;
    const { statuses } = this.vendor;
    const known = statuses.known[status];
    const [name = known?.name ?? 'error', meaning] = this.session.now.explain(this.handle, status);
    const device = this.#devices?.find((candidate) => candidate.owns(context));
    const message =
      `${call} failed${device ? ` on ${device.name}` : ''} with ${name} (${status})` +
      (meaning ? `: ${meaning}` : '');
    if (statuses.fatal.includes(status)) {
      const cure = 'Restart the process: the driver cannot recover this device.';
      return new GpuError('DEVICE_FAULT', message, { status, fatal: true, cure });
    }
    return new GpuError(known?.code ?? 'DEVICE_FAULT', message, { status, cure: known?.cure });
  }
}
