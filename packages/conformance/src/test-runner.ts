import type { ConformanceOptions } from './options.js';
import type { ConformanceTarget } from './subject.js';
import { Suite } from './suite.js';

/** The `test` function of vitest, or of `node:test`. */
export type TestRunner = (
  name: string,
  options: { timeout: number },
  body: (context: { skip(reason: string): void }) => Promise<void>,
) => unknown;

/** Defines one test for each check. They must run one at a time, as they do by default. */
export function defineConformanceTests(
  test: TestRunner,
  target: ConformanceTarget,
  options: ConformanceOptions = {},
): void {
  const suite = new Suite(target, options);
  const { seed, effort } = suite.settings;
  for (const check of suite.checks) {
    // The suite keeps the time itself, so that a check that hangs still names its contract.
    test(check.name, { timeout: 2 ** 31 - 1 }, async (context) => {
      const outcome = await suite.run(check);
      if (outcome.status === 'skipped') context.skip(outcome.reason);
      if (outcome.status !== 'failed') return;
      const lines = [`Broken contract: ${check.contract}`, outcome.reason];
      throw new Error(`${lines.join('\n')}\nseed ${seed}, effort ${effort}`, {
        cause: outcome.cause,
      });
    });
  }
}
