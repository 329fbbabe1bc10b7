// Sharing between threads and processes. These run on the built package, so build first.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { devices } from 'tensorferry';
import { afterAll, describe, test } from 'vitest';
import { standInEnvironment } from '../../packages/backend-cuda/test/stand-in/index.mjs';
import { nvrtcInToolkit, nvrtcInWheels } from '../../packages/backend-cuda/test/toolkit.js';
import {
  buildForwarder,
  forwarderEnvironment,
  forwarderOnStandIn,
} from '../../packages/backend-hip/test/forwarder/index.mjs';
import { buildProbe } from './probe/index.mjs';
import { expectDone } from './run.js';

const SCENARIOS = [
  ['memory outlives the worker that made it', 'outliveMaker'],
  ["a terminated worker's hold is released", 'terminateHolder'],
  ['a ticket that no one redeems is collected', 'loseTicket'],
  ['one of several workers wins a ticket', 'raceForTicket'],
  ['a tensor passes back and forth', 'passBackAndForth'],
  ['a loop that never yields gets its blocks back', 'neverYield'],
  ['and also those of capsules that it dropped', 'dropCapsules'],
  ['a deleter works after the exporting worker has ended', 'deleteAfterExporterEnded'],
];
const GPU_SCENARIOS = [
  ...SCENARIOS,
  ['pinned memory stays pinned after its worker has ended', 'outliveMakerPinned'],
  ['a worker that ends in the middle of share() leaves nothing', 'abandonKeeper'],
  ['another process opens a tensor and changes it', 'shareWithProcess'],
];

function needCard(skip) {
  skip(!devices().some(({ type }) => type === 'cuda'), 'there is no NVIDIA GPU');
}

/** Each gives a device, its variables, and perhaps another Node. */
const MACHINES = {
  'the CPU': () => ['cpu', {}],
  'the CPU, on another Node': (skip) => {
    skip(!process.env.TENSORFERRY_TEST_NODE, 'TENSORFERRY_TEST_NODE names no other Node');
    return ['cpu', {}, process.env.TENSORFERRY_TEST_NODE];
  },
  async "CUDA's stand-in"() {
    const variables = await standInEnvironment();
    return ['cuda', { ...variables, STEERED_DRIVER: variables.TENSORFERRY_CUDA_LIBRARY }];
  },
  async "HIP on CUDA's stand-in"() {
    const variables = await forwarderOnStandIn();
    return ['hip', { ...variables, STEERED_DRIVER: variables.FORWARDER_DRIVER }];
  },
  'a card': (skip) => {
    needCard(skip);
    return ['cuda', {}];
  },
  async 'HIP on a card'(skip) {
    needCard(skip);
    const nvrtc = nvrtcInToolkit() || nvrtcInWheels();
    skip(!nvrtc, "libnvrtc is not under CUDA_HOME, beside nvcc or in Python's nvidia wheels");
    await buildForwarder();
    return ['hip', forwarderEnvironment({ driver: 'libcuda.so.1', nvrtc, cache })];
  },
};

const cache = mkdtempSync(join(tmpdir(), 'tensorferry-hip-'));
afterAll(() => rmSync(cache, { recursive: true }));

await buildProbe();

describe.each(Object.entries(MACHINES))('on %s', (machine, setUp) => {
  test.for(machine.includes('CPU') ? SCENARIOS : GPU_SCENARIOS)(
    '%s',
    async ([, scenario], { skip }) => {
      const [device, variables, node] = await setUp(skip);
      const withCollector = { ...variables, NODE_OPTIONS: '--expose-gc' };
      expectDone('scenarios.mjs', [scenario, device], withCollector, node);
    },
  );
});
