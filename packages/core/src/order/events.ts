import { checkOptions } from '../checks.js';

import { invalid, show } from '../errors.js';
import { currentContext } from '../runtime/context.js';
import type { Lane } from './lane.js';
import type { Marker } from './marker.js';
import { checkStream, currentStream, fenceOf, type Stream, unwatched } from './streams.js';
import { immediately, type Steps, Task } from './task.js';

/** A timing event belongs to one recording, and goes when nothing can ask for its time. */
const timers = new FinalizationRegistry(({ lane, event }: { lane: Lane; event: unknown }) => {
  try {
    lane.call('destroyEvent', () => lane.streams.destroyEvent(event));
  } catch {}
});

/** @internal One `record` of an event. */
export class Recording {
  readonly stream: Stream;
  /** Ends when the record has taken its place on the stream, after the calls made before it. */
  readonly #placed: Task;
  #marker: Marker | undefined;
  /** The time of the record, where there is no stream to take it on. */
  #time = 0;

  constructor(stream: Stream, timing: boolean) {
    this.stream = stream;
    this.#placed = unwatched(
      fenceOf([stream.lane]),
      immediately(() => this.#place(timing)),
    );
  }

  query(): boolean {
    this.stream.device.driver?.checkHealth('query');
    if (!this.#placed.ended) return false;
    this.#placed.result();
    return this.#marker?.query() ?? true;
  }

  *finish(): Steps {
    this.stream.device.driver?.checkHealth('synchronize');
    yield this.#placed;
    yield this.#marker;
  }

  *holdBack({ lane, device }: Stream): Steps {
    yield this.#placed;
    if (!this.#marker) return;
    // Only a backend's own streams can wait for its events. For any other, the host does.
    if (device.driver?.backend !== this.#marker.lane.driver.backend) yield this.#marker;
    else if (lane !== this.#marker.lane) lane.waitFor(this.#marker);
  }

  /** Both recordings are finished. */
  millisecondsTo(later: Recording): number {
    const [from, to] = [this.#marker, later.#marker];
    if (!from || !to) return later.#time - this.#time;
    return from.lane.call('elapsed', () => from.lane.streams.elapsed(from.event, to.event));
  }

  #place(timing: boolean): void {
    const { lane, device } = this.stream;
    device.driver?.checkHealth('record');
    this.#time = performance.now();
    if (!timing || !lane.hasStream) {
      this.#marker = lane.mark();
      return;
    }
    const event = lane.call('createEvent', () => lane.streams.createEvent(device.index, true));
    timers.register(this, { lane, event });
    this.#marker = lane.record(event);
  }
}

/** A point in a stream's work. One that was never recorded counts as complete. */
export class Event {
  readonly timing: boolean;
  /** @internal */
  recording: Recording | undefined;

  /** @internal */
  constructor(timing: boolean) {
    this.timing = timing;
  }

  /**
   * Marks all that was called so far on the stream. The default is the current stream of the
   * innermost `withStream` or `withDevice`, and outside those, of 'auto'.
   */
  record(stream: Stream = currentStream(currentContext().device ?? 'auto')): this {
    this.recording = new Recording(checkStream('record', stream), this.timing);
    return this;
  }

  query(): boolean {
    return this.recording?.query() ?? true;
  }

  synchronize(): void {
    finishing([this.recording]).wait('synchronize');
  }

  async synchronizeAsync(): Promise<void> {
    await finishing([this.recording]).promise();
  }

  /** Milliseconds from this event to a later one of the same device. It waits for both. */
  elapsed(later: Event): number {
    const [from, to] = timedPair('elapsed', this, later);
    finishing([from, to]).wait('elapsed');
    return from.millisecondsTo(to);
  }

  async elapsedAsync(later: Event): Promise<number> {
    const [from, to] = timedPair('elapsedAsync', this, later);
    await finishing([from, to]).promise();
    return from.millisecondsTo(to);
  }
}

const finishing = (recordings: (Recording | undefined)[]): Task => new Task(finishEach(recordings));

function* finishEach(recordings: (Recording | undefined)[]): Steps {
  for (const recording of recordings) if (recording) yield* recording.finish();
}

function timedPair(operation: string, earlier: Event, later: Event): [Recording, Recording] {
  const [from, to] = [earlier.recording, recordingOf(operation, later)];
  if (!from || !to || !earlier.timing || !later.timing) {
    throw invalid(operation, 'both events must be made with { timing: true }, and recorded');
  }
  const [a, b] = [from.stream.device, to.stream.device];
  if (a !== b)
    throw invalid(operation, `the events are on ${a} and ${b}; record both on one device`);
  return [from, to];
}

/** @internal */
export function recordingOf(operation: string, event: unknown): Recording | undefined {
  if (event instanceof Event) return event.recording;
  throw invalid(operation, `expected an Event, not ${show(event)}; make one with createEvent`);
}

export function createEvent(options: { timing?: boolean | undefined } = {}): Event {
  checkOptions('createEvent', options, ['timing']);
  return new Event(Boolean(options.timing));
}
