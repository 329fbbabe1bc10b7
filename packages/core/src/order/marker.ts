import { setImmediate } from 'node:timers/promises';
import type { Pending } from '../contract/host.js';
import type { Lane } from './lane.js';

/** Small work ends within a few turns of the event loop, well before another thread could report it. */
const POLLS = 6;

/** A recorded event. Once the lane is past it, the event may be another marker's. */
export class Marker implements Pending {
  readonly lane: Lane;
  readonly event: unknown;
  readonly position: number;
  #watching: Promise<void> | undefined;

  /** Made straight after `event` is recorded on `lane`. */
  constructor(lane: Lane, event: unknown) {
    this.lane = lane;
    this.event = event;
    this.position = lane.submitted;
  }

  /** The backend is waiting on the event, so it must not be recorded again. */
  get watched(): boolean {
    return this.#watching !== undefined;
  }

  query(): boolean {
    const { lane, event } = this;
    if (!this.#passed && lane.call('query', () => lane.streams.query(event))) this.#pass();
    return this.#passed;
  }

  wait(): void {
    if (this.#passed) return;
    const finish = this.lane.beginWait();
    try {
      this.lane.call('synchronize', () => this.lane.streams.synchronizeEvent(this.event));
    } catch (error) {
      this.#fail(error);
    }
    finish?.();
    this.#pass();
  }

  promise(): Promise<void> {
    if (this.#passed) return Promise.resolve();
    this.#watching ??= this.#watch();
    return this.#watching;
  }

  async #watch(): Promise<void> {
    const { lane, event } = this;
    const finish = lane.beginWait();
    try {
      for (let polls = 0; polls < POLLS && !this.#passed; polls++) {
        await setImmediate();
        this.query();
      }
      if (!this.#passed) {
        const done = lane.call('synchronize', () => lane.streams.whenDone(event));
        await lane.driver.outcomeOf('synchronize', done);
      }
      this.#pass();
    } catch (error) {
      this.#fail(error);
    } finally {
      this.#watching = undefined;
      finish?.();
    }
  }

  get #passed(): boolean {
    return this.position <= this.lane.completed;
  }

  #pass(): void {
    this.lane.completed = Math.max(this.lane.completed, this.position);
  }

  /** A wait that failed must still not leave work running on the waiter's memory. */
  #fail(error: unknown): never {
    this.lane.synchronize();
    throw error;
  }
}
