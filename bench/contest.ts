/** Runs one workload by each contender, and compares what they made. */
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { EXTENSIONS } from './checkpoints.js';
import { type Contender, needsFresh } from './contenders.js';
import type { Inputs } from './inputs.js';
import { type Measurement, Sampler, type Schedule, warmUp } from './measure.js';
import { type Assignment, type Refusal, refusalFor } from './protocol.js';
import type { Outcome, Result } from './results.js';
import type { Runner } from './runner.js';
import type { PeerName, Workload } from './workload.js';

/** One contender's part in a row. After a refusal, its remaining steps are passed over. */
class Entrant {
  outputs: string[] = [];
  measurement?: Measurement;
  #refusal?: Refusal;

  constructor(
    readonly label: string,
    readonly runner: Runner,
    readonly assignment: Assignment,
  ) {}

  get outcome(): Outcome {
    return this.#refusal ?? this.measurement ?? refusalFor('it was not timed');
  }

  async step(action: () => Promise<unknown>): Promise<void> {
    if (this.#refusal) return;
    await action().catch((error) => {
      this.#refusal = refusalFor(error);
    });
  }

  rest(): Promise<void> {
    return this.step(() => this.runner.ask('rest', {}));
  }
}

interface Heat {
  workload: Workload;
  schedule: Schedule;
  /** Whether there is a peer to compare outputs with. */
  describe: boolean;
}

export class Contest {
  constructor(
    readonly ours: Contender,
    readonly peers: Map<PeerName, Contender>,
    readonly inputs: Inputs,
  ) {}

  async run(workload: Workload, asked: PeerName[], schedule: Schedule): Promise<Result> {
    const start = performance.now();
    const { operation, calls } = workload;
    const input = await this.inputs.fileFor(operation);
    const folder = join(this.inputs.folder, 'outputs');
    const format = ('checkpoint' in operation && operation.checkpoint?.format) || 'safetensors';
    const enter = (contender: Contender, async = false) => {
      const label = contender.label + (async ? ' async' : '');
      const output = join(folder, label + EXTENSIONS[format]);
      return new Entrant(label, contender.runnerFor(workload), { operation, async, input, output });
    };

    await mkdir(folder);
    const mine = enter(this.ours, calls === 'async');
    const present = [...this.peers].filter(([name]) => asked.includes(name));
    const theirs = present.map(([, contender]) => enter(contender));
    const heat = { workload, schedule, describe: theirs.length > 0 };
    await this.#heat([mine, ...theirs], heat);
    const twin = calls === 'both' ? enter(this.ours, true) : undefined;
    if (twin) await this.#heat([twin], heat);
    await rm(folder, { recursive: true });

    return {
      workload,
      ours: mine.outcome,
      twin: twin?.outcome,
      peers: Object.fromEntries(present.map(([name], at) => [name, theirs[at].outcome])),
      ...compare(twin ? [mine, twin] : [mine], theirs),
      elapsed: (performance.now() - start) / 1000,
    };
  }

  /** The entrants prepare at once and finish at once, but each is timed while the others sleep. */
  async #heat(entrants: Entrant[], { workload, schedule, describe }: Heat): Promise<void> {
    await Promise.all(
      entrants.map(async (one) => {
        await one.step(() => warmUp(one.runner, one.assignment, workload, schedule.budget));
        await one.rest();
      }),
    );
    const samplers = entrants.map((one) => new Sampler(one.runner, one.assignment, workload));
    for (let turn = 0; turn < entrants.length * schedule.turns; turn++) {
      if (turn > 0) await entrants[(turn - 1) % entrants.length].rest();
      const [one, sampler] = [entrants[turn % entrants.length], samplers[turn % entrants.length]];
      await one.step(async () => {
        await sampler.takeTurn(schedule);
        one.measurement = sampler.measurement;
      });
    }
    await Promise.all(
      entrants.map(async (one) => {
        await one.step(async () => {
          one.outputs = (await one.runner.ask('finish', { describe })).outputs.toSorted();
        });
        // Our process ends at a failure, so that a lost device costs one row.
        const broken = 'refused' in one.outcome && one.outcome.refused === 'failed';
        if (needsFresh(workload) || (broken && one === entrants[0])) await one.runner.stop();
      }),
    );
  }
}

function compare(ours: Entrant[], peers: Entrant[]): Pick<Result, 'check' | 'mismatches'> {
  const witnesses = peers.filter(({ outputs }) => outputs.length > 0);
  const timed = ours.filter(({ outcome }) => 'cost' in outcome);
  const pairs = timed.flatMap((mine) => witnesses.map((theirs) => [mine, theirs]));
  const mismatches = pairs.flatMap(([mine, theirs]) => {
    const longer = mine.outputs.length > theirs.outputs.length ? mine : theirs;
    const at = longer.outputs.findIndex((_, at) => mine.outputs[at] !== theirs.outputs[at]);
    if (at < 0) return [];
    const [one = 'nothing', other = 'nothing'] = [mine.outputs[at], theirs.outputs[at]];
    return [`${mine.label} made ${one}, but ${theirs.label} made ${other}`];
  });
  if (pairs.length === 0) return { check: 'unchecked', mismatches };
  return { check: mismatches.length > 0 ? 'MISMATCH' : 'checked', mismatches };
}
