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

export async function measure(
  runner: Runner,
  { input }: Assignment,
  workload: Workload,
  budget: number,
): Promise<Measurement> {
  const cold = workload.measure === 'cold';
  const time = (calls: number) => {
    if (cold) execFileSync('dd', [`if=${input}`, 'iflag=nocache', 'count=0', 'status=none']);
    return runner.ask('time', { calls });
  };
  const { calls, batches } = needsFresh(workload)
    ? { calls: 1, batches: [await time(1)] }
    : await sample(time, budget, cold ? 0 : Math.min(BATCH_SECONDS, budget / MIN_SAMPLES));
  const samples = batches.map(({ seconds }) => seconds / calls);
  const stalls = batches.flatMap((batch) => batch.stalls ?? []);
  return {
    cost: workload.measure === 'memory' ? batches[0].addedBytes : quantile(samples, 0.5),
    samples,
    stall: stalls.length > 0 ? quantile(stalls, 0.99) : undefined,
  };
}

async function sample(time: (calls: number) => Promise<Timing>, budget: number, length: number) {
  let calls = 1;
  let batches: Timing[] = [];
  let spent = 0;
  const patience = Math.max(PATIENCE.budgets * budget, PATIENCE.seconds);
  while (spent < (batches.length < MIN_SAMPLES ? patience : budget)) {
    const batch = await time(calls);
    const shortfall = length / batch.seconds;
    // Batches also shorten as a JIT compiler warms up; sampling starts again when they do.
    if (shortfall > 2) {
      calls = Math.ceil(calls * Math.min(shortfall, 10));
      batches = [];
      spent = 0;
    } else {
      batches.push(batch);
      spent += batch.seconds;
    }
  }
  return { calls, batches };
}

function quantile(values: number[], fraction: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const rank = (sorted.length - 1) * fraction;
  const below = sorted[Math.floor(rank)];
  return below + (sorted[Math.ceil(rank)] - below) * (rank % 1);
}
