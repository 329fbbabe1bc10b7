import { inspect } from 'node:util';
import type { CheckResult, ConformanceOptions, ConformanceReport } from '@tensorferry/conformance';
import { FerryError, registeredBackend } from '@tensorferry/core';
import { registerModule } from './plugins.js';

export interface ConformanceFlags extends ConformanceOptions {
  readonly json?: boolean;
}

const LABELS = { passed: 'ok', skipped: 'skip', failed: 'FAIL' };

/** Tests a registered type, or else the plugin that a module exports, and prints the results. */
export async function testBackend(
  target: string,
  { json, ...options }: ConformanceFlags,
  out: (text: string) => void,
): Promise<ConformanceReport['status']> {
  const type = registeredBackend(target) ? target : await registerModule('conformance', target);
  if (type === undefined) {
    const problem = `${inspect(target)} is neither a device type nor a module`;
    const cure =
      "give a type that `tensorferry doctor` lists, a package, or a path that starts with './'";
    throw new FerryError('INVALID_ARGUMENT', `conformance: ${problem}; ${cure}`);
  }
  const { runConformance } = await import('@tensorferry/conformance');
  const report = await runConformance(type, options, (result) => {
    if (!json) out(`${describeCheck(result)}\n`);
  });
  out(`${json ? JSON.stringify(report, null, 2) : summarize(report)}\n`);
  return report.status;
}

function describeCheck({ name, status, contract, reason = '' }: CheckResult): string {
  const heading = `${LABELS[status].padEnd(4)}  ${name}`;
  if (status === 'passed') return heading;
  if (status === 'skipped') return `${heading} (${reason})`;
  return [heading, `Broken contract: ${contract}`, ...reason.split('\n')].join('\n      ');
}

function summarize({ type, status, reason, seed, effort, counts }: ConformanceReport): string {
  if (status === 'not run') return `${type}: not run: ${reason}`;
  const totals = `${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped`;
  return `\n${type}: ${totals} (--seed ${seed} --effort ${effort})`;
}
