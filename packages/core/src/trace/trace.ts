import { writeFile } from 'node:fs/promises';
import { invalid, show } from '../errors.js';
import { Recorder, type TraceEvent } from './recorder.js';
import { setTracer, tracer } from './tracer.js';

export interface TraceData {
  readonly traceEvents: readonly TraceEvent[];
  /** How many reports came after the limit of a million, and were left out. */
  readonly dropped: number;
}

/** Disposing it stops it, and keeps nothing. */
export interface Trace extends Disposable {
  /** Waits for the traced work. With a path, it also writes the JSON file that Perfetto opens. */
  stop(path?: string | URL): Promise<TraceData>;
  dispose(): void;
}

/** A millisecond or two of work. */
const EVENTS_PER_WRITE = 1000;

/** In pieces: all at once, a long trace would hold the event loop for seconds. */
function* jsonOf({ traceEvents, dropped }: TraceData): Iterable<string> {
  yield '{"traceEvents":[';
  for (let at = 0; at < traceEvents.length; at += EVENTS_PER_WRITE) {
    const list = JSON.stringify(traceEvents.slice(at, at + EVENTS_PER_WRITE));
    yield (at > 0 ? ',' : '') + list.slice(1, -1);
  }
  yield `],"dropped":${dropped}}`;
}

/** Records this thread's allocations, copies, routes, waits and launches. */
export function startTrace(): Trace {
  if (tracer) throw invalid('startTrace', 'a trace is running already; stop that one first');
  const recorder = new Recorder();
  let finishing: Promise<TraceEvent[]> | undefined;
  const finish = () => {
    if (tracer === recorder) setTracer(undefined);
    finishing ??= recorder.finish();
    return finishing;
  };
  const dispose = () => void finish();
  setTracer(recorder);
  return {
    async stop(path) {
      if (path !== undefined && typeof path !== 'string' && !(path instanceof URL)) {
        throw invalid('stop', `expected a path, not ${show(path)}`);
      }
      const data = { traceEvents: await finish(), dropped: recorder.dropped };
      if (path !== undefined) await writeFile(path, jsonOf(data));
      return data;
    },
    dispose,
    [Symbol.dispose]: dispose,
  };
}
