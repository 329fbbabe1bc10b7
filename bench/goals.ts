/** Judges results against their targets. */
import { formatNumber, formatSeconds } from './format.js';
import { type GroupResult, meanRatio, ourCost, type Result, ratioTo, stallOf } from './results.js';
import { type Goal, PEERS, type RatioGoal } from './workload.js';

export interface Verdict {
  target: string;
  /** Undefined when a figure that it needs is missing. */
  met?: boolean;
}

export function verdictsOf(result: Result): Verdict[] {
  return (result.workload.goals ?? []).map((goal) => judge(goal, result));
}

export function verdictsOfMeans({ means = [], results }: GroupResult): Verdict[] {
  return means.map((goal) => judgeRatio(goal, meanRatio(results, goal.to).mean));
}

export function formatVerdict({ target, met }: Verdict): string {
  return `${target}: ${met === undefined ? 'not judged' : met ? 'met' : 'MISSED'}`;
}

function judge(goal: Goal, result: Result): Verdict {
  if ('ratio' in goal) return judgeRatio(goal, ratioTo(result, goal.to));
  if ('share' in goal) {
    return { target: `${Math.round(100 * goal.share)}%`, met: inOrder(goal.share, result.share) };
  }
  if ('seconds' in goal) {
    return { target: formatSeconds(goal.seconds), met: inOrder(ourCost(result), goal.seconds) };
  }
  if ('stall' in goal) {
    return { target: `stall ${goal.stall * 1000} ms`, met: inOrder(stallOf(result), goal.stall) };
  }
  if ('gigabytesPerSecond' in goal) {
    const allowed = Number(result.workload.nbytes) / goal.gigabytesPerSecond / 1e9;
    return { target: `${goal.gigabytesPerSecond} GB/s`, met: inOrder(ourCost(result), allowed) };
  }
  const verdicts = goal.anyOf.map((one) => judge(one, result));
  const judged = verdicts.filter(({ met }) => met !== undefined);
  return {
    target: verdicts.map(({ target }) => target).join(' or '),
    met: judged.length > 0 ? judged.some(({ met }) => met) : undefined,
  };
}

function judgeRatio({ ratio, to }: RatioGoal, found: number | undefined): Verdict {
  const target = `${Number(formatNumber(ratio))}x${to ? ` ${PEERS[to]}` : ''}`;
  return { target, met: inOrder(ratio, found) };
}

function inOrder(low: number | undefined, high: number | undefined): boolean | undefined {
  return low === undefined || high === undefined ? undefined : low <= high;
}
