/** The timing method, which is the same for every contender. */
import { execFileSync } from 'node:child_process';
import type { Assignment, Timing } from './protocol.js';
import type { Runner } from './runner.js';
import type { Workload } from './workload.js';

/** Short calls are timed in batches this long, beside which a wait for the device is nothing. */
const BATCH_SECONDS = 0.01;
/** Even for slow calls: on a virtual disk, the save after the warm-up can still be an outlier. */
const MIN_SAMPLES = 3;

export interface Measurement {
  /** The median of `samples`, or bytes for a workload that measures memory. Less is better. */
  cost: number;
  /** Seconds a call. */
  samples: number[];
  /** The 99th percentile of the event loop's stalls, in seconds. */
  stall?: number;
  outputs: string[];
}

export async function measure(
  runner: Runner,
  assignment: Assignment,
  method: Workload['measure'],
  budget: number,
): Promise<Measurement> {
  await runner.ask('prepare', assignment);
  const first = await runner.ask('time', { calls: 1 });
  const { calls, batches } =
    method === 'warm' ? await sample(runner, budget) : { calls: 1, batches: [first] };
  const { outputs } = await runner.ask('finish', {});
  const samples = batches.map(({ seconds }) => seconds / calls);
  const stalls = batches.flatMap((batch) => batch.stalls ?? []);
  return {
    cost: method === 'memory' ? first.addedBytes : quantile(samples, 0.5),
    samples,
    stall: stalls.length > 0 ? quantile(stalls, 0.99) : undefined,
    outputs: outputs.toSorted(),
  };
}

async function sample(runner: Runner, budget: number) {
  let calls = 1;
  let batches: Timing[] = [];
  let spent = 0;
  while (spent < budget || batches.length < MIN_SAMPLES) {
    const batch = await runner.ask('time', { calls });
    const shortfall = Math.min(BATCH_SECONDS, budget) / batch.seconds;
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

/** Imports the built package, as a user would, in one fresh process after another. */
export function measureImport(): number {
  const script = `
    const start = performance.now();
    await import('tensorferry');
    console.log(JSON.stringify((performance.now() - start) / 1000));`;
  const args = ['--input-type=module', '--eval', script];
  const samples = Array.from({ length: 5 }, () =>
    Number(execFileSync(process.execPath, args, { stdio: 'pipe' })),
  );
  return quantile(samples, 0.5);
}

function quantile(values: number[], fraction: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const rank = (sorted.length - 1) * fraction;
  const below = sorted[Math.floor(rank)];
  return below + (sorted[Math.ceil(rank)] - below) * (rank % 1);
}
