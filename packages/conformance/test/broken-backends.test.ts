import { runConformance } from '@tensorferry/conformance';
import { emptyCache } from 'tensorferry';
import { afterEach, expect, test } from 'vitest';
import { BROKEN_BACKENDS } from './broken-backends.js';

// Each backend has its own staging buffers.
afterEach(() => emptyCache('cpu'));

for (const [index, { fault, create, options, caught }] of BROKEN_BACKENDS.entries()) {
  test(`a backend that ${fault}`, async () => {
    const settings = { effort: 'quick', bail: true, ...options };
    const { status, checks } = await runConformance(create(`broken${index}`), settings);
    const [name, contract, reason] = caught;
    expect(checks.find((check) => check.status === 'failed')).toMatchObject({
      name: typeof name === 'string' ? name : expect.stringMatching(name),
      contract: expect.stringMatching(contract),
      reason: expect.stringMatching(reason),
    });
    expect(status).toBe('failed');
  });
}
