/** What a run found, and the ratios that follow from it. */
import type { Measurement } from './measure.js';
import type { Refusal } from './protocol.js';
import type { Group, PeerName, Workload } from './workload.js';

export type Outcome = Measurement | Refusal;

export interface Result {
  workload: Workload;
  ours: Outcome;
  /** Our Async twin, where the row has both calls. */
  twin?: Outcome;
  peers: Partial<Record<PeerName, Outcome>>;
  /** `unchecked` when no peer has an output to compare with ours. */
  check: 'checked' | 'unchecked' | 'MISMATCH';
  mismatches: string[];
  /** Our speed over that of the row's baseline. */
  share?: number;
  /** How long the row took, with its set-up and checks. */
  elapsed: number;
}

export interface GroupResult extends Omit<Group, 'rows'> {
  results: Result[];
  /** How many rows the time limit left out. */
  notRun: number;
}

export function isMeasured(outcome: Outcome | undefined): outcome is Measurement {
  return outcome !== undefined && 'cost' in outcome;
}

export function hasFailed({ ours, twin, peers, check }: Result): boolean {
  const failed = (one?: Outcome) => one && !isMeasured(one) && one.refused === 'failed';
  return check === 'MISMATCH' || [ours, twin, ...Object.values(peers)].some(failed);
}

/** A wrong result has no speed. */
export function ourCost({ ours, check }: Result): number | undefined {
  return isMeasured(ours) && check !== 'MISMATCH' ? ours.cost : undefined;
}

/** The peer's cost over ours; by default, the fastest peer's. */
export function ratioTo(result: Result, peer?: PeerName): number | undefined {
  const cost = ourCost(result);
  const theirs = (peer ? [result.peers[peer]] : Object.values(result.peers)).filter(isMeasured);
  if (!cost || theirs.length === 0) return undefined;
  return Math.min(...theirs.map((outcome) => outcome.cost)) / cost;
}

export function shareOf(result: Result, baseline: Result): number | undefined {
  const [speed, other] = [result, baseline].map(
    (one) => (one.workload.nbytes ?? one.workload.count ?? 1) / Number(ourCost(one)),
  );
  return speed / other || undefined;
}

export function stallOf({ ours, twin }: Result): number | undefined {
  return [twin, ours].find(isMeasured)?.stall;
}

export function meanRatio(results: Result[], peer?: PeerName) {
  const logs = results.flatMap((result) => ratioTo(result, peer) ?? []).map(Math.log);
  const mean = Math.exp(logs.reduce((sum, log) => sum + log, 0) / logs.length);
  return { mean: logs.length > 0 ? mean : undefined, count: logs.length };
}

/** The rows with the lowest scores, lowest first. */
export function worstBy(
  results: Result[],
  score: (result: Result) => number | undefined,
  count: number,
): Result[] {
  const scored = results.filter((result) => score(result) !== undefined);
  return scored.sort((a, b) => Number(score(a)) - Number(score(b))).slice(0, count);
}
