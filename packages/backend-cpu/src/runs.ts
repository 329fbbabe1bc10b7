import type { HostJob } from '@tensorferry/core';
import type { Jobs } from './jobs.js';
import { BYTES_PER_NS, grainFor, INLINE_NS } from './pieces.js';

/** What starting a run costs, mostly in missing the cache. */
const RUN_NS = 20;

/** Many flat copies in one native call. */
export class RunCopier {
  readonly #jobs: Jobs;
  /** In the form of native/runs.h. It is reused, since a job takes a copy. */
  #numbers = new Float64Array(0);

  constructor(jobs: Jobs) {
    this.#jobs = jobs;
  }

  copy(runs: readonly number[]): HostJob {
    if (this.#numbers.length < runs.length) this.#numbers = new Float64Array(2 * runs.length);
    const numbers = this.#numbers;
    let nbytes = 0;
    for (let at = 0; at < runs.length; at += 3) {
      nbytes += runs[at + 2];
      numbers[at] = runs[at];
      numbers[at + 1] = runs[at + 1];
      numbers[at + 2] = nbytes;
    }
    if (nbytes === 0) return undefined;
    const { native } = this.#jobs;
    const count = runs.length / 3;
    const ns = count * RUN_NS + (2 * nbytes) / BYTES_PER_NS;
    if (ns < INLINE_NS) return void native.copyRunsNow(numbers, count, nbytes);
    const grain = grainFor(native, nbytes, ns);
    return this.#jobs.track(native.startRuns(numbers, count, nbytes, grain, 0));
  }
}
