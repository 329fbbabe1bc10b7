// When work really ran on a stream, by a timing event on each side of it.
import type { Lane } from '../order/lane.js';

/** In milliseconds, on the stream's own clock. */
type Report = (start: number, end: number) => void;

interface Timing {
  readonly events: readonly [start: unknown, end: unknown];
  /** On the host's clock. */
  readonly queuedAt: number;
  readonly report: Report;
}

/** Finished timings are read this often, so that a long trace holds few events. */
const READ_EVERY = 256;

export class StreamClock {
  /** Add this for the host's time. No work starts before it is queued, and on an idle stream it starts at once. */
  offset = -Infinity;
  readonly #lane: Lane;
  #timings: Timing[] = [];
  #unread = 0;
  #last: { readonly event: unknown; readonly time: number } | undefined;

  constructor(lane: Lane) {
    this.#lane = lane;
  }

  time<T>(submit: () => T, report: Report): T {
    if (++this.#unread % READ_EVERY === 0) this.#readFinished();
    const queuedAt = performance.now();
    const start = this.#stamp();
    try {
      return submit();
    } finally {
      const end = start && this.#stamp();
      if (start && end) this.#timings.push({ events: [start.event, end.event], queuedAt, report });
      else if (start) this.#destroy(start.event);
    }
  }

  /** Waits for the work that was timed. What a fault cut short is left out. */
  async finish(): Promise<void> {
    const latest = this.#timings.at(-1)?.events[1];
    if (this.#timings.length > 0) {
      await this.#attempt(() => this.#lane.streams.whenDone(latest))?.catch(() => {});
    }
    this.#readFinished();
    for (const event of this.#timings.flatMap(({ events }) => events)) this.#destroy(event);
    if (this.#last) this.#destroy(this.#last.event);
  }

  #readFinished(): void {
    const firstUnread = this.#timings.findIndex(
      (timing) => !this.#attempt(() => this.#read(timing)),
    );
    this.#timings = firstUnread < 0 ? [] : this.#timings.slice(firstUnread);
  }

  /** Each time is measured from the one before, since drivers give them in few digits. */
  #read({ events: [first, second], queuedAt, report }: Timing): boolean {
    const { streams } = this.#lane;
    if (!streams.query(second)) return false;
    const last = this.#last;
    const start = last ? last.time + streams.elapsed(last.event, first) : 0;
    const end = start + streams.elapsed(first, second);
    this.#last = { event: second, time: end };
    this.offset = Math.max(this.offset, queuedAt - start);
    report(start, end);
    this.#destroy(first);
    if (last) this.#destroy(last.event);
    return true;
  }

  #stamp(): { event: unknown } | undefined {
    const { streams, driver } = this.#lane;
    const made = this.#attempt(() => ({ event: streams.createEvent(driver.index, true) }));
    if (!made) return undefined;
    const recorded = this.#attempt((stream) => {
      streams.record(made.event, stream);
      return made;
    });
    if (!recorded) this.#destroy(made.event);
    return recorded;
  }

  #destroy(event: unknown): void {
    this.#attempt(() => this.#lane.streams.destroyEvent(event));
  }

  /** Watching a call must never be what makes it fail. */
  #attempt<T>(work: (stream: unknown) => T): T | undefined {
    try {
      return this.#lane.call('trace', work);
    } catch {
      return undefined;
    }
  }
}
