import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import * as z from 'zod/mini';
import { unavailable } from './errors.js';
import type { Environment, Vendor } from './vendor.js';

const deviceList = z.pipe(
  z.string().check(z.regex(/^\s*\d{1,4}\s*(,\s*\d{1,4}\s*){0,63}$/)),
  z.transform((list) => list.split(',').map(Number)),
);

/** What the environment says. A variable that is empty counts as not set. */
export class Settings {
  readonly #vendor: Vendor;
  readonly #environment: Environment;

  constructor(vendor: Vendor, environment: Environment) {
    this.#vendor = vendor;
    this.#environment = environment;
  }

  driverLibraries(): readonly string[] {
    return this.#library(this.#vendor.type) ?? this.#vendor.driver.libraries(this.#environment);
  }

  driverCure(): string {
    const { type, driver } = this.#vendor;
    if (!this.#library(type)) return driver.cures.missing;
    return `Correct or unset ${variable(type, 'LIBRARY')}.`;
  }

  compilerLibraries(driverVersion: number): readonly string[] {
    const { compiler } = this.#vendor;
    return this.#library(compiler.name) ?? compiler.libraries(driverVersion, this.#environment);
  }

  /** The GPU behind each device, out of the `count` that the driver has. */
  ordinals(count: number): number[] {
    const name = variable(this.#vendor.type, 'DEVICES');
    const text = this.#environment[name];
    if (!text) return Array.from({ length: count }, (_, ordinal) => ordinal);
    const { data: ordinals } = deviceList.safeParse(text);
    if (ordinals?.every((ordinal) => ordinal < count)) return ordinals;
    throw unavailable(
      `${name} is ${JSON.stringify(text)}, not a list of up to 64 GPU numbers from 0 to ${count - 1}`,
      `Unset ${name}, or set it to a list such as 0,0 (two devices on the first GPU).`,
    );
  }

  cacheFolder(): string {
    const chosen = this.#environment.XDG_CACHE_HOME;
    const caches = chosen && isAbsolute(chosen) ? chosen : join(homedir(), '.cache');
    return join(caches, 'tensorferry', 'kernels');
  }

  #library(owner: string): string[] | undefined {
    const path = this.#environment[variable(owner, 'LIBRARY')];
    return path ? [path] : undefined;
  }
}

const variable = (owner: string, setting: string) =>
  `TENSORFERRY_${owner.toUpperCase()}_${setting}`;
