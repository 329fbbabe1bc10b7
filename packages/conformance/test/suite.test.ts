import 'tensorferry';
import { simBackend } from '@tensorferry/backend-sim';
import { defineConformanceTests, runConformance } from '@tensorferry/conformance';
import { describe, expect, test, vi } from 'vitest';
import { ramBackend } from '../../../examples/plugin/index.js';

let count = 0;
const plugin = (parts = {}) => ({ ...ramBackend(`plugin${count++}`), ...parts });

const failingToStart = (fields) =>
  plugin({
    guard: {
      deviceCount() {
        throw Object.assign(new Error('no driver'), fields);
      },
    },
  });

function withShortFills() {
  const backend = plugin();
  const { fill } = backend.copyEngine;
  backend.copyEngine.fill = (dst, pattern, nbytes) => fill(dst, pattern, nbytes - pattern.length);
  return backend;
}

/** Stands in for a test runner, and runs the tests that it is given. */
async function runAsTests(target, options) {
  const bodies = [];
  defineConformanceTests((_name, _options, body) => bodies.push(body), target, options);
  const skip = vi.fn();
  for (const body of bodies) await body({ skip });
  return { tests: bodies.length, skips: skip.mock.calls.flat() };
}

describe('absent hardware is not run', () => {
  test.each([
    [plugin({ guard: { deviceCount: () => 0 } }), 'the backend found no devices'],
    [failingToStart({ code: 'DEVICE_UNAVAILABLE' }), 'no driver'],
    [failingToStart({ cure: 'install it' }), 'no driver; install it'],
  ])('%#', async (backend, reason) => {
    const counts = { passed: 0, failed: 0, skipped: 0 };
    expect(await runConformance(backend)).toMatchObject({ status: 'not run', reason, counts });
    const { tests, skips } = await runAsTests(backend.type);
    expect(skips).toEqual(Array(tests).fill(reason));
  });
});

test('a backend that crashes as it starts fails once, whichever checks are chosen', async () => {
  const { status, counts } = await runConformance(failingToStart({}), { only: 'fill' });
  expect({ status, counts }).toEqual({
    status: 'failed',
    counts: { passed: 0, failed: 1, skipped: 3 },
  });
});

test('a run of nothing but skips has not passed', async () => {
  expect(await runConformance(plugin(), { only: 'pinned host to device, 65' })).toMatchObject({
    status: 'not run',
    reason: 'every check was skipped',
  });
});

test('optional methods select their checks', async () => {
  const options = { only: 'streams: timing' };
  expect((await runConformance(plugin(), options)).checks).toMatchObject([
    { status: 'skipped', reason: 'the backend has no Guard.streams' },
  ]);
  expect((await runConformance(simBackend(), options)).status).toBe('passed');
});

test('the report is JSON, and each result is told as it comes', async () => {
  const told = [];
  const report = await runConformance(withShortFills(), { only: 'fill', seed: 7 }, (result) =>
    told.push(result),
  );
  expect(JSON.parse(JSON.stringify(report))).toStrictEqual(report);
  expect(report).toMatchObject({ status: 'failed', seed: 7, effort: 'normal', checks: told });
});

test('a seed gives the same small case again', async () => {
  const reasonFor = async (seed) =>
    (await runConformance(withShortFills(), { only: 'fill: random', seed })).checks[0].reason;
  const reason = await reasonFor(3);
  expect(reason).toMatch(/shape \[\]/);
  expect(await reasonFor(3)).toBe(reason);
  expect(await reasonFor(4)).not.toBe(reason);
});

test("a test runner's failure names the contract, the case and the seed", async () => {
  await expect(runAsTests(withShortFills(), { only: 'fill: runs', seed: 5 })).rejects.toThrow(
    /^Broken contract: CopyEngine.fill .*\n.*\nin this blocking fill: bool.*\nseed 5, effort normal$/,
  );
});

test.each([1, 2, 3])('each race exposes an ignored wait, with seed %i', async (seed) => {
  const backend = simBackend({ type: `racing${seed}`, seed });
  backend.guard.streams.wait = () => {};
  const { checks } = await runConformance(backend, { only: ' after ', seed });
  expect(checks.map(({ status }) => status)).toEqual(Array(8).fill('failed'));
});

test.each([
  ['nowhere', {}, 'INVALID_ARGUMENT', /no backend is registered as 'nowhere'/],
  [{ type: 'half' }, {}, 'BAD_PLUGIN', /apiVersion/],
  [undefined, {}, 'BAD_PLUGIN', /must be an object/],
  [ramBackend('cuda'), {}, 'BAD_PLUGIN', /'cuda' is taken/],
  ['cpu', { effort: 'max' }, 'INVALID_ARGUMENT', /effort must be one of quick, .* not 'max'/],
  ['cpu', { seed: 1.5 }, 'INVALID_ARGUMENT', /seed must be a whole number/],
  ['cpu', { sead: 1 }, 'INVALID_ARGUMENT', /only the keys seed/],
  ['cpu', { only: 'nothing' }, 'INVALID_ARGUMENT', /try one of basics, streams/],
])('bad arguments are refused: %#', async (target, options, code, message) => {
  await expect(runConformance(target, options)).rejects.toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});
