/** The timing method, which is the same for every contender. */
import { execFileSync } from 'node:child_process';
import { needsFresh } from './contenders.js';
import type { Assignment, Timing } from './protocol.js';
import type { Runner } from './runner.js';
import type { Workload } from './workload.js';

/** Short calls are timed in batches this long, beside which a wait for the device is nothing. */
const BATCH_SECONDS = 0.01;
const MIN_SAMPLES = 3;
/** Slow calls have fewer samples, once they have taken this many budgets and this many seconds. */
const PATIENCE = { budgets: 20, seconds: 0.3 };

export interface Measurement {
  /** The median of `samples`, or bytes for a workload that measures memory. Less is better. */
  cost: number;
  /** Seconds a call. */
  samples: number[];
  /** The 99th percentile of the event loop's stalls, in seconds. */
  stall?: number;
}

export interface Schedule {
  /** Seconds of samples for each contender. */
  budget: number;
  /** How many turns each has to spend it in. */
  turns: number;
}

/** All that comes before the timing, which the contenders may do at once. */
export async function warmUp(
  runner: Runner,
  assignment: Assignment,
  workload: Workload,
  budget: number,
): Promise<void> {
  await runner.ask('prepare', assignment);
  // A disk has nothing to warm, and is slower after a burst of writes.
  const diskBound = workload.measure === 'cold' || assignment.operation.kind === 'save';
  if (diskBound || needsFresh(workload)) return;
  // A short call is repeated, because a JIT compiler waits to see that it is worth its while.
  for (let calls = 1, seconds = 0; seconds < budget / 4; calls *= 4) {
    ({ seconds } = await runner.ask('time', { calls }));
  }
}

/** Gathers one contender's samples, in one turn or in several. */
export class Sampler {
  #calls = 1;
  #batches: Timing[] = [];

  constructor(
    readonly runner: Runner,
    readonly assignment: Assignment,
    readonly workload: Workload,
  ) {}

  get measurement(): Measurement {
    const samples = this.#batches.map(({ seconds }) => seconds / this.#calls);
    const stalls = this.#batches.flatMap((batch) => batch.stalls ?? []);
    const ofMemory = this.workload.measure === 'memory';
    return {
      cost: ofMemory ? this.#batches[0].addedBytes : quantile(samples, 0.5),
      samples,
      stall: stalls.length > 0 ? quantile(stalls, 0.99) : undefined,
    };
  }

  async takeTurn({ budget, turns }: Schedule): Promise<void> {
    if (needsFresh(this.workload)) return void this.#batches.push(await this.#time(1));
    const cold = this.workload.measure === 'cold';
    const length = cold ? 0 : Math.min(BATCH_SECONDS, budget / Math.max(MIN_SAMPLES, turns));
    const patience = Math.max(PATIENCE.budgets * budget, PATIENCE.seconds);
    if (secondsOf(this.#batches) >= patience) return;
    // The others have had the cache, and the threads have gone to sleep.
    if (this.#calls > 1) await this.#time(this.#calls);

    let batches: Timing[] = [];
    const isShort = () => batches.length < MIN_SAMPLES / turns;
    while (secondsOf(batches) < (isShort() ? patience : budget) / turns) {
      const batch = await this.#time(this.#calls);
      const shortfall = length / batch.seconds;
      // Batches also shorten as a JIT compiler warms up; the first turn starts again when they do.
      if (shortfall > 2 && this.#batches.length === 0) {
        this.#calls = Math.ceil(this.#calls * Math.min(shortfall, 10));
        batches = [];
      } else {
        batches.push(batch);
      }
    }
    this.#batches.push(...batches);
  }

  #time(calls: number): Promise<Timing> {
    if (this.workload.measure === 'cold') {
      const input = `if=${this.assignment.input}`;
      execFileSync('dd', [input, 'iflag=nocache', 'count=0', 'status=none']);
    }
    return this.runner.ask('time', { calls });
  }
}

const secondsOf = (batches: Timing[]) => batches.reduce((sum, { seconds }) => sum + seconds, 0);

function quantile(values: number[], fraction: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const rank = (sorted.length - 1) * fraction;
  const below = sorted[Math.floor(rank)];
  return below + (sorted[Math.ceil(rank)] - below) * (rank % 1);
}
