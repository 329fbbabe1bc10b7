// Gathers reports as events of the Trace Event Format: a process for each device, a thread for each stream.

import type { HostJob } from '../contract/host.js';
import type { Plan } from '../copy/plan.js';
import type { Account } from '../memory/segments.js';
import type { Lane } from '../order/lane.js';
import { type Steps, Task } from '../order/task.js';
import { StreamClock } from './stream-clock.js';
import type { Details, Tracer } from './tracer.js';

export interface TraceEvent {
  readonly name: string;
  readonly ph: string;
  readonly pid: number;
  readonly tid: number;
  /** In microseconds. */
  ts: number;
  dur?: number;
  readonly [field: string]: unknown;
}

/** About 200 MB as JSON, which is as much as the viewers take with ease. */
const MOST_EVENTS = 1_000_000;
const HOST = 'cpu';

/**
 * Perfetto cuts times to whole nanoseconds, and drops a slice that then overlaps the one before.
 * Eighths of a microsecond survive that, and add up exactly.
 */
const microseconds = (milliseconds: number): number => Math.round(milliseconds * 8000) / 8;
const now = (): number => microseconds(performance.now());

/** @internal */
export class Recorder implements Tracer {
  dropped = 0;
  readonly #events: TraceEvent[] = [];
  readonly #ids = new Map<string, number>();
  readonly #clocks = new Map<Lane, { clock: StreamClock; timed: TraceEvent[] }>();
  #count = 0;

  begin(name: string, category: string): (details?: Details) => void {
    if (!this.#hasRoom()) return () => {};
    const common = { name, cat: category, id: this.#count, ...this.#row(HOST, 'calls') };
    const ts = now();
    return (args = {}) => {
      this.#events.push({ ...common, ph: 'b', ts, args }, { ...common, ph: 'e', ts: now() });
    };
  }

  submit<T>(lane: Lane, name: string, submit: () => T): T {
    if (name === 'record' || !this.#hasRoom()) return submit();
    const slice = (ts: number, dur: number): TraceEvent => {
      const event = { name, ph: 'X', ts, dur, ...this.#row(lane.driver.name, lane.name) };
      this.#events.push(event);
      return event;
    };
    if (!lane.hasStream) {
      const start = now();
      const result = submit();
      slice(start, now() - start);
      return result;
    }
    const entry = this.#clocks.get(lane) ?? { clock: new StreamClock(lane), timed: [] };
    this.#clocks.set(lane, entry);
    return entry.clock.time(submit, (start, end) =>
      entry.timed.push(slice(microseconds(start), microseconds(end) - microseconds(start))),
    );
  }

  hostCopy(plan: Plan, dst: number, src: number): HostJob {
    const nbytes = plan.count * plan.dstWidth;
    const end = this.begin('copy', 'transfer');
    const finish = () => end({ 'cpu to cpu, host': { copies: 1, nbytes } });
    const job = plan.onHost(dst, src);
    function* steps(): Steps {
      yield job;
      finish();
    }
    return job ? new Task(steps()) : void finish();
  }

  memory(name: string, { name: device, allocated, reserved }: Account, nbytes: number): void {
    if (!this.#hasRoom()) return;
    const common = { ts: now(), ...this.#row(device, 'memory') };
    this.#events.push(
      { ...common, name, ph: 'i', s: 't', args: { nbytes } },
      { ...common, name: 'bytes', ph: 'C', args: { allocated, reserved } },
    );
  }

  /** Waits for the devices to do the work that was traced. */
  async finish(): Promise<TraceEvent[]> {
    for (const { clock, timed } of this.#clocks.values()) {
      await clock.finish();
      for (const event of timed) event.ts += microseconds(clock.offset);
    }
    return this.#events.slice();
  }

  #hasRoom(): boolean {
    if (this.#count < MOST_EVENTS) return ++this.#count > 0;
    this.dropped++;
    return false;
  }

  #row(device: string, thread: string): { pid: number; tid: number } {
    const pid = this.#idOf(device, (pid) => ({ name: 'process_name', pid, tid: 0 }), device);
    const tid = this.#idOf(
      `${pid} ${thread}`,
      (tid) => ({ name: 'thread_name', pid, tid }),
      thread,
    );
    return { pid, tid };
  }

  #idOf(
    key: string,
    label: (id: number) => Pick<TraceEvent, 'name' | 'pid' | 'tid'>,
    name: string,
  ) {
    let id = this.#ids.get(key);
    if (id === undefined) {
      id = this.#ids.size + 1;
      this.#ids.set(key, id);
      this.#events.push({ ...label(id), ph: 'M', ts: 0, args: { name } });
    }
    return id;
  }
}
