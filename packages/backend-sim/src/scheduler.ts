// Note [Ran and known]
// Two things are kept apart. What has *run* is drawn from the seed, and decides the bytes that a
// program sees. What is *known* to be complete follows only from streams, events and the host's
// waits, and decides what is a hazard. So a race is reported even when the draw was kind.
import type { Random } from './random.js';

/** For each stream, by its id, how many of its steps come before some point. */
export type Clock = number[];

/** The point just after a stream's first `tick` steps. */
export interface Mark {
  readonly stream: SimStream;
  readonly tick: number;
  readonly clock: Clock;
}

interface Step {
  readonly run?: () => void;
  readonly after?: Mark;
  readonly nbytes?: number;
}

export class SimStream {
  readonly queue: Step[] = [];
  /** What comes before the next step, through this stream's own order and its waits. */
  readonly clock: Clock = [];
  submitted = 0;
  /** How many of its steps the host has seen complete. */
  seen = 0;

  constructor(
    readonly id: number,
    readonly device: number,
    readonly name: string,
  ) {}

  get ran(): number {
    return this.submitted - this.queue.length;
  }

  /** How many steps of `other` are known to be complete before this stream's next one. */
  knows(other: SimStream): number {
    return Math.max(this.clock[other.id] ?? 0, other.seen);
  }

  mark(): Mark {
    return { stream: this, tick: this.submitted, clock: this.clock.slice() };
  }
}

/** As on real hardware, a full queue makes room by running its oldest step. */
const QUEUE_DEPTH = 1024;
const STEP_MS = 0.002;
const BYTES_PER_MS = 1e8;

/** Runs queued work as late as it can, and other streams' work at random. */
export class Scheduler {
  readonly streams: SimStream[] = [];
  /** Simulated milliseconds, which pass only when work runs. */
  now = 0;
  readonly #random: Random;

  constructor(random: Random) {
    this.#random = random;
  }

  createStream(device: number, deviceName: string): SimStream {
    const id = this.streams.length;
    const stream = new SimStream(id, device, `stream ${id} of ${deviceName}`);
    this.streams.push(stream);
    return stream;
  }

  submit(stream: SimStream, step: Step): void {
    step.after?.clock.forEach((tick, id) => {
      stream.clock[id] = Math.max(stream.clock[id] ?? 0, tick);
    });
    stream.queue.push(step);
    stream.clock[stream.id] = ++stream.submitted;
    this.runUntil(stream, stream.submitted - QUEUE_DEPTH);
  }

  /** The host waits for `mark`. */
  synchronize(mark: Mark): void {
    while (mark.stream.ran < mark.tick) {
      this.#disturb(mark.stream);
      this.runUntil(mark.stream, Math.min(mark.stream.ran + 1, mark.tick));
    }
    mark.clock.forEach((tick, id) => {
      this.streams[id].seen = Math.max(this.streams[id].seen, tick);
    });
  }

  /** The host asks about `mark`. Asking often enough gets there. */
  poll(mark: Mark): boolean {
    this.#disturb(mark.stream);
    if (this.#random.oneIn(2)) this.#runSome(mark.stream, mark.tick);
    if (mark.stream.ran < mark.tick) return false;
    this.synchronize(mark);
    return true;
  }

  /** Runs a stream's steps up to `tick`, and whatever they wait for, unknown to the host. */
  runUntil(stream: SimStream, tick: number): void {
    while (stream.ran < tick) {
      const [{ run, after, nbytes = 0 }] = stream.queue;
      if (after) this.runUntil(after.stream, after.tick);
      stream.queue.shift();
      this.now += STEP_MS + nbytes / BYTES_PER_MS;
      run?.();
    }
  }

  /**
   * Drops the queued work of a lost device. What other devices already wait for runs first,
   * because they would go on with wrong data and no error.
   */
  abandon(device: number): void {
    const survivors = this.streams.filter((stream) => stream.device !== device);
    for (const { after } of survivors.flatMap((stream) => stream.queue)) {
      if (after?.stream.device === device) this.runUntil(after.stream, after.tick);
    }
    for (const stream of this.streams.filter((stream) => stream.device === device)) {
      stream.queue.length = 0;
      stream.seen = stream.submitted;
    }
  }

  /** Now and then, lets some stream other than `awaited` get ahead. */
  #disturb(awaited: SimStream): void {
    if (!this.#random.oneIn(4)) return;
    const other = this.streams[this.#random.below(this.streams.length)];
    if (other !== awaited) this.#runSome(other, other.submitted);
  }

  #runSome(stream: SimStream, limit: number): void {
    if (stream.ran < limit) this.runUntil(stream, limit - this.#random.below(limit - stream.ran));
  }
}
