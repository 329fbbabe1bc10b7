import { describe, expect, test } from 'vitest';
import { parameters } from '../../gpu/src/kernels/index.js';
import { contractSuite } from './contract-suite.js';
import { freshMachine } from './fresh-machine.js';
import { lifecycleSuite, runProgram } from './lifecycle-suite.js';
import { standInEnvironment } from './stand-in/index.mjs';

const standIn = { ...(await standInEnvironment()), TENSORFERRY_CUDA_DEVICES: '' };

describe('the contract', () => contractSuite((variables) => freshMachine({ variables }).backend));

describe('endings', () => {
  const steered = { ...standIn, STEER_STAND_IN: '1' };
  lifecycleSuite(steered);

  test('a worker gives back all that it held, and workers share one context', async () => {
    const { report } = await runProgram('terminateWorkers', steered);
    const nothing = { allocations: 0, pins: 0, streams: 0, events: 0, queued: 0 };
    expect(report.left).toEqual({ ...nothing, contexts: 1, violations: [] });
  });
});

test('importing loads neither the addon nor the driver', async () => {
  expect(await runProgram('importOnly', standIn)).toMatchObject({ ending: 0, report: [] });
});

test('the stand-in copies as many bytes of parameters as there are', () => {
  expect(parameters.byteLength).toBe(4096);
});
