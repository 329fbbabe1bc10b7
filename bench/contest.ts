/** Runs one workload by each contender in turn, and compares what they made. */
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Contender } from './contenders.js';
import { messageOf } from './format.js';
import type { Inputs } from './inputs.js';
import { type Measurement, measure } from './measure.js';
import type { Refusal } from './protocol.js';
import { Unsupported } from './runner.js';
import type { Workload } from './workload.js';

export type Outcome = Measurement | Refusal;

export interface Result {
  workload: Workload;
  ours: Outcome;
  /** By label. */
  peers: Record<string, Outcome>;
  /** `unchecked` when we, or all the peers, have no output. */
  check: 'checked' | 'unchecked' | 'MISMATCH';
  mismatches: string[];
  /** How long the row took, with its set-up and checks. */
  elapsed: number;
}

export function isMeasured(outcome: Outcome | undefined): outcome is Measurement {
  return outcome !== undefined && 'cost' in outcome;
}

export class Contest {
  /** An async workload takes the peers' figures from its blocking twin. */
  readonly #peerOutcomes = new Map<string, Outcome>();

  constructor(
    readonly ours: Contender,
    readonly peers: Contender[],
    readonly inputs: Inputs,
    readonly budget: number,
  ) {}

  async run(workload: Workload): Promise<Result> {
    const start = performance.now();
    const ours = await this.#turn(this.ours, workload);
    const peers: Result['peers'] = {};
    for (const peer of this.peers) {
      const key = JSON.stringify([peer.label, workload.operation, workload.measure]);
      peers[peer.label] = this.#peerOutcomes.get(key) ?? (await this.#turn(peer, workload));
      this.#peerOutcomes.set(key, peers[peer.label]);
    }
    const elapsed = (performance.now() - start) / 1000;
    return { workload, ours, peers, ...compare(ours, peers), elapsed };
  }

  async #turn(contender: Contender, workload: Workload): Promise<Outcome> {
    const { operation, async = false } = workload;
    const output = join(this.inputs.folder, 'output.safetensors');
    let spent = contender.needsFresh(workload);
    const runner = spent ? contender.takeFresh() : contender.shared;
    try {
      await runner.greeting;
      const assignment = { operation, async, input: await this.inputs.fileFor(operation), output };
      return await measure(runner, assignment, workload.measure, this.budget);
    } catch (error) {
      // Our process ends at its first failure, so that a lost device costs one row.
      spent ||= contender === this.ours;
      const refused = error instanceof Unsupported ? 'unsupported' : 'failed';
      return { refused, reason: messageOf(error) };
    } finally {
      if (spent) await runner.stop();
      await rm(output, { force: true });
    }
  }
}

function compare(ours: Outcome, peers: Result['peers']): Pick<Result, 'check' | 'mismatches'> {
  if (!isMeasured(ours) || !Object.values(peers).some(isMeasured)) {
    return { check: 'unchecked', mismatches: [] };
  }
  const mismatches = Object.entries(peers).flatMap(([label, theirs]) => {
    if (!isMeasured(theirs)) return [];
    const longer = ours.outputs.length > theirs.outputs.length ? ours : theirs;
    const at = longer.outputs.findIndex((_, at) => ours.outputs[at] !== theirs.outputs[at]);
    if (at < 0) return [];
    const [mine = 'nothing', other = 'nothing'] = [ours.outputs[at], theirs.outputs[at]];
    return [`we made ${mine}, but ${label} made ${other}`];
  });
  return { check: mismatches.length > 0 ? 'MISMATCH' : 'checked', mismatches };
}
