import type { DevicePlace, HostSpan } from '@tensorferry/core';
import { type Access, type AccessLog, describeAccess } from './access-log.js';
import { type Footprint, flat, overlaps, shifted } from './footprint.js';
import type { HazardKind } from './hazards.js';
import type { Machine } from './machine.js';
import type { SimCall } from './options.js';
import type { SimStream } from './scheduler.js';
import type { SimSegment } from './segment.js';

export type Place = DevicePlace<SimSegment>;
type Mode = 'reads' | 'writes';

interface Touch {
  readonly log: AccessLog;
  readonly memoryName: string;
  readonly access: Access;
}

/**
 * One piece of work on its way into a stream. It is told what the work touches, and reports the
 * hazards there and then. See Note [Ran and known].
 */
export class Submission {
  readonly #machine: Machine;
  readonly #call: SimCall;
  readonly #stream: SimStream;
  readonly #touches: Touch[] = [];
  #runnable = true;

  constructor(machine: Machine, call: SimCall, stream: SimStream) {
    this.#machine = machine;
    this.#call = call;
    this.#stream = stream;
  }

  /** `bytes` counts from the place's offset. */
  device(mode: Mode, place: Place, bytes: Footprint, alignment = 1): this {
    const { segment, offset } = place;
    const { name } = this.#machine.working(this.#call, place.device);
    const footprint = shifted(bytes, offset);
    const touch = this.#touch(mode, segment.log, segment.name, footprint);
    if (segment.device !== place.device) {
      this.#report('wrong-device', touch, `was said to be on ${name}`);
    }
    if (segment.freed) this.#report('use-after-free', touch, 'is freed');
    if (!(footprint.start >= 0 && footprint.end <= segment.nbytes)) {
      this.#reject('out-of-bounds', touch, `has ${segment.nbytes} bytes`);
    }
    if (offset % alignment !== 0) {
      this.#reject('misaligned', touch, `needs an offset that is a multiple of ${alignment}`);
    }
    return this;
  }

  host(mode: Mode, span: HostSpan): this {
    this.#touch(mode, this.#machine.hostLog, 'host memory', flat(span.address, span.nbytes));
    return this;
  }

  /** The work belongs on a stream of this device. */
  on(device: number): this {
    if (device !== this.#stream.device) {
      const { name } = this.#machine.device(this.#call, device);
      const description = `${this.#call} for ${name} was given ${this.#stream.name}`;
      this.#machine.hazards.report('wrong-device', description);
    }
    return this;
  }

  /** Marks work that real hardware would fault on. It is reported, and never runs. */
  forbid(kind: HazardKind, reason: string): this {
    this.#machine.hazards.report(kind, `${this.#call} on ${this.#stream.name} ${reason}`);
    this.#runnable = false;
    return this;
  }

  submit(nbytes: number, run: () => void): void {
    if (!(nbytes > 0)) this.forbid('invalid-call', 'is empty');
    if (!this.#runnable) return;
    const clash = this.#selfOverlap();
    if (clash) {
      this.forbid(
        'invalid-call',
        `has a destination that overlaps its source in ${clash.memoryName}`,
      );
      return;
    }
    for (const touch of this.#touches) this.#reportRaces(touch);
    for (const { log, access } of this.#touches) log.add(access);
    const { scheduler, settings } = this.#machine;
    scheduler.submit(this.#stream, { run, nbytes });
    if (settings.without.includes('streams')) scheduler.synchronize(this.#stream.mark());
  }

  /** A touch that shares a byte with another of this work, where either writes. */
  #selfOverlap(): Touch | undefined {
    const startOf = ({ access }: Touch) => access.footprint.start;
    let open: Touch[] = [];
    for (const touch of this.#touches.toSorted((a, b) => startOf(a) - startOf(b))) {
      const { writes, footprint } = touch.access;
      open = open.filter(({ access }) => access.footprint.end > footprint.start);
      const clashes = ({ log, access }: Touch) =>
        log === touch.log && (writes || access.writes) && overlaps(footprint, access.footprint);
      if (open.some(clashes)) return touch;
      open.push(touch);
    }
    return undefined;
  }

  #touch(mode: Mode, log: AccessLog, memoryName: string, footprint: Footprint): Touch {
    const stream = this.#stream;
    const writes = mode === 'writes';
    const access = { call: this.#call, stream, tick: stream.submitted + 1, writes, footprint };
    const touch = { log, memoryName, access };
    this.#touches.push(touch);
    return touch;
  }

  #reportRaces({ log, memoryName, access }: Touch): void {
    const known = (other: SimStream) => this.#stream.knows(other);
    for (const earlier of log.conflicts(access.footprint, access.writes, known)) {
      const afterWrite = access.writes ? 'write-after-write' : 'read-after-write';
      this.#machine.hazards.report(
        earlier.writes ? afterWrite : 'write-after-read',
        `${describeAccess(access)} of ${memoryName}, and nothing makes it wait while ` +
          describeAccess(earlier),
      );
    }
  }

  #report(kind: HazardKind, { access, memoryName }: Touch, problem: string): void {
    const description = `${describeAccess(access)} of ${memoryName}, which ${problem}`;
    this.#machine.hazards.report(kind, description);
  }

  #reject(kind: HazardKind, touch: Touch, problem: string): void {
    this.#report(kind, touch, problem);
    this.#runnable = false;
  }
}
