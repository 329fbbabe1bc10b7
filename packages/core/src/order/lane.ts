import type { Streams } from '../contract/backend.js';
import type { Pending } from '../contract/host.js';
import type { Driver } from '../runtime/driver.js';
import { type Tracer, tracer } from '../trace/tracer.js';
import { Marker } from './marker.js';
import { Turnstile } from './operation.js';
import type { Track } from './timeline.js';

/**
 * A backend's stream, with its work numbered. Events are recorded only when someone must wait.
 * Where the backend has no streams, and on the CPU, work is complete once it is submitted.
 *
 * As a resource, it is read by each operation that will submit to it, fenced by events and by
 * `synchronize`, and written by a wait, which holds back what is called after it.
 */
export class Lane extends Turnstile {
  /** For traces. */
  readonly name: string;
  submitted = 0;
  /** The host has seen the work up to here finish. */
  completed = 0;
  /** Other libraries have its stream, and may queue work there that is not counted. */
  isOpen = false;
  readonly #driver: Driver | undefined;
  readonly #streams: Streams | undefined;
  #stream: { readonly handle: unknown } | undefined;
  /** How far along each other lane this one has already waited. */
  readonly #followed = new Map<Lane, number>();
  /** Oldest first. */
  readonly #markers = new Set<Marker>();
  #lastMarker: Marker | undefined;
  readonly #spareEvents: unknown[] = [];

  #branch: Lane | undefined;

  constructor(driver: Driver | undefined, name: string) {
    super();
    this.name = name;
    this.#driver = driver;
    this.#streams = driver?.backend.guard.streams;
  }

  /** Queues work that writes `dst` and reads `src`, after the work that it conflicts with. */
  submit<T>(
    operation: string,
    dst: Track | undefined,
    src: Track | undefined,
    work: (stream: unknown) => T,
  ): T {
    src?.precede(this, false);
    dst?.precede(this, true);
    const result = tracer ? this.#traced(operation, work) : this.call(operation, work);
    this.submitted++;
    if (!this.#streams) this.completed = this.submitted;
    src?.record(this, false);
    dst?.record(this, true);
    return result;
  }

  /**
   * A second stream, whose next work follows all of this one's so far. No event or `synchronize`
   * covers it, so an operation must see its work there finish before it ends.
   */
  branch(): Lane {
    this.#branch ??= new Lane(this.#driver, `${this.name}, downloads`);
    this.#branch.follow(this, this.includeOthers().submitted);
    return this.#branch;
  }

  /** Makes later work here wait until `other` has reached `position`. */
  follow(other: Lane, position: number): void {
    if (this.#isAfter(other, position)) return;
    const marker = other.mark();
    if (marker) this.waitFor(marker);
  }

  waitFor({ lane, event, position }: Marker): void {
    if (this.#isAfter(lane, position)) return;
    this.submit('wait', undefined, undefined, (stream) => this.streams.wait(stream, event));
    this.#followed.set(lane, position);
  }

  /** Counts whatever other libraries have queued so far as submitted. */
  includeOthers(): this {
    if (this.isOpen && this.#streams) this.submitted++;
    return this;
  }

  /** The end of the work submitted so far, unless that is known to be done. */
  end(): Pending | undefined {
    const guard = this.#driver?.backend.guard;
    if (guard?.whenIdle && !this.#streams) {
      // Its work takes effect in order, so a blocking caller could not tell that it has not run yet.
      const whenIdle = async () => guard.whenIdle?.(this.driver.index);
      return { wait() {}, promise: () => this.driver.callAsync('synchronize', whenIdle) };
    }
    try {
      return this.mark();
    } catch (error) {
      // The caller is about to let go of host memory that this work may still be using.
      this.synchronize();
      throw error;
    }
  }

  synchronize(): void {
    if (this.completed === this.submitted) return;
    const finish = this.beginWait();
    this.call('synchronize', (stream) => this.streams.synchronizeStream(stream));
    finish?.();
    this.completed = this.submitted;
  }

  /** Calls the backend with this lane's stream, which is made on first use. */
  call<T>(operation: string, work: (stream: unknown) => T): T {
    const { driver } = this;
    this.#stream ??= {
      handle: driver.call('createStream', () => this.#streams?.createStream(driver.index)),
    };
    return driver.call(operation, work, this.#stream.handle);
  }

  /** For traces. Returns the way to end the wait. */
  beginWait(): (() => void) | undefined {
    return tracer?.begin(`wait for ${this.driver.name}, ${this.name}`, 'wait');
  }

  get hasStream(): boolean {
    return this.#streams !== undefined;
  }

  // Only a lane that has a stream ever has work outstanding, which is when these are used.
  get driver(): Driver {
    return this.#driver as Driver;
  }

  get streams(): Streams {
    return this.#streams as Streams;
  }

  mark(): Marker | undefined {
    this.#recycleEvents();
    if (this.completed === this.submitted) return undefined;
    if (this.#lastMarker?.position === this.submitted) return this.#lastMarker;
    const spare = this.#spareEvents;
    if (spare.length === 0) {
      spare.push(
        this.call('createEvent', () => this.streams.createEvent(this.driver.index, false)),
      );
    }
    this.#lastMarker = this.record(spare.at(-1));
    spare.pop();
    this.#markers.add(this.#lastMarker);
    return this.#lastMarker;
  }

  /** Each record has a place of its own, so that seeing one event pass says nothing of a later one. */
  record(event: unknown): Marker {
    this.submit('record', undefined, undefined, (stream) => this.streams.record(event, stream));
    return new Marker(this, event);
  }

  #traced<T>(operation: string, work: (stream: unknown) => T): T {
    return (tracer as Tracer).submit(this, operation, () => this.call(operation, work));
  }

  #isAfter(other: Lane, position: number): boolean {
    return position <= other.completed || position <= (this.#followed.get(other) ?? 0);
  }

  #recycleEvents(): void {
    // Markers that only streams waited for are never seen to finish unless we ask.
    const ask = this.#spareEvents.length === 0;
    for (const marker of this.#markers) {
      if (marker.watched || !(ask ? marker.query() : marker.position <= this.completed)) return;
      this.#markers.delete(marker);
      this.#spareEvents.push(marker.event);
    }
  }
}
