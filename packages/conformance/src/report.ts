import type { ConformanceOptions, Effort } from './options.js';
import type { ConformanceTarget } from './subject.js';
import { Suite } from './suite.js';

export interface CheckResult {
  readonly name: string;
  readonly status: 'passed' | 'failed' | 'skipped';
  /** What the check holds the backend to. */
  readonly contract: string;
  /** Why it was skipped, or what went wrong and in which case. */
  readonly reason?: string;
  readonly milliseconds: number;
}

export interface ConformanceReport {
  readonly type: string;
  /** `'passed'` means that some check passed and none failed. */
  readonly status: 'passed' | 'failed' | 'not run';
  /** Why it was not run. */
  readonly reason?: string;
  readonly seed: number;
  readonly effort: Effort;
  readonly counts: Readonly<Record<CheckResult['status'], number>>;
  readonly checks: readonly CheckResult[];
}

/** Tests a backend, and returns a report of plain JSON values. `onResult` hears of each check. */
export async function runConformance(
  target: ConformanceTarget,
  options: ConformanceOptions = {},
  onResult?: (result: CheckResult) => void,
): Promise<ConformanceReport> {
  const suite = new Suite(target, options);
  const checks: CheckResult[] = [];
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const check of suite.checks) {
    const started = performance.now();
    const outcome = await suite.run(check);
    if (suite.absence !== undefined) break;
    const result = {
      name: check.name,
      status: outcome.status,
      contract: check.contract,
      ...('reason' in outcome && { reason: outcome.reason }),
      milliseconds: Math.round(performance.now() - started),
    };
    checks.push(result);
    counts[result.status]++;
    onResult?.(result);
  }
  const status = counts.failed > 0 ? 'failed' : counts.passed > 0 ? 'passed' : 'not run';
  const why = status === 'not run' && { reason: suite.absence ?? 'every check was skipped' };
  const { seed, effort } = suite.settings;
  return { type: suite.subject.type, status, ...why, seed, effort, counts, checks };
}
