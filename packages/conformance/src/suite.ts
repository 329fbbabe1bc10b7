// Runs checks one at a time. Both the report and a test runner's tests are made from this.
import { type Device, memoryStats, scope, synchronizeAsync } from '@tensorferry/core';
import { type Check, ensure, explain, Skip, Violation } from './check.js';
import { CHECKS } from './checks/index.js';
import { type ConformanceOptions, invalid, parseOptions, type Settings } from './options.js';
import { Rig } from './rig.js';
import { Absence, type ConformanceTarget, type Subject, start, subjectOf } from './subject.js';

export type Outcome =
  | { readonly status: 'passed' }
  | { readonly status: 'skipped'; readonly reason: string }
  | { readonly status: 'failed'; readonly reason: string; readonly cause: unknown };

export class Suite {
  readonly settings: Settings;
  readonly checks: readonly Check[];
  readonly subject: Subject;
  /** Why no check can run, if the hardware is not there. */
  absence: string | undefined;
  #devices: Device[] | undefined;
  /** Why the checks that are left would say nothing. */
  #blocked: string | undefined;

  constructor(target: ConformanceTarget, options: ConformanceOptions) {
    this.settings = parseOptions(options);
    const { only } = this.settings;
    this.checks = CHECKS.filter(({ name }) => name.includes(only));
    if (this.checks.length === 0) {
      const groups = new Set(CHECKS.map(({ name }) => name.split(':')[0]));
      throw invalid(`no check's name contains '${only}'; try one of ${[...groups].join(', ')}`);
    }
    this.subject = subjectOf(target);
  }

  async run(check: Check): Promise<Outcome> {
    const obstacle = this.absence ?? this.#blocked;
    if (obstacle !== undefined) return { status: 'skipped', reason: obstacle };
    try {
      this.#devices ??= await this.#withinTime(check, start(this.subject));
      const rig = new Rig(this.subject.backend, this.#devices, this.settings);
      await this.#withinTime(check, runCleanly(check, rig));
      return { status: 'passed' };
    } catch (thrown) {
      if (thrown instanceof Absence) this.absence = thrown.message;
      if (thrown instanceof Absence || thrown instanceof Skip) {
        return { status: 'skipped', reason: thrown.message };
      }
      if (check.essential || !this.#devices || this.settings.bail) {
        this.#blocked ??= `'${check.name}' failed`;
      }
      return { status: 'failed', reason: explain(thrown), cause: thrown };
    }
  }

  #withinTime<T>({ name }: Check, work: Promise<T>): Promise<T> {
    const { timeout } = this.settings;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.#blocked = `'${name}' never finished`;
        reject(new Violation(`a promise had not settled after ${timeout} ms`));
      }, timeout);
      work.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
}

/** Whatever a check does, it must leave the devices working and hold none of their memory. */
async function runCleanly(check: Check, rig: Rig): Promise<void> {
  const before = rig.devices.map((device) => memoryStats(device).allocated);
  await scope(() => check.run(rig));
  for (const [index, device] of rig.devices.entries()) {
    await synchronizeAsync(device);
    const kept = memoryStats(device).allocated - before[index];
    ensure(kept <= 0, `${kept} bytes of ${device} are still allocated with every tensor disposed`);
  }
}
