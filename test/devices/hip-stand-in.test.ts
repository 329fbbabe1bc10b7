// The HIP backend, through the forwarder, on the stand-in for CUDA.
import { defineConformanceTests } from '@tensorferry/conformance';
import { afterAll, expect, test } from 'vitest';
import 'tensorferry';
import { standInControls } from '../../packages/backend-cuda/test/stand-in/index.mjs';
import { hipBackend } from '../../packages/backend-hip/src/index.js';
import { forwarderOnStandIn } from '../../packages/backend-hip/test/forwarder/index.mjs';
import { OPTIONS } from './options.js';

Object.assign(process.env, await forwarderOnStandIn());

afterAll(() => expect(standInControls(process.env.FORWARDER_DRIVER).violations()).toEqual([]));

test('there are two devices with kernels, so that no check is skipped or takes a slow path', async () => {
  await hipBackend.prepare(1);
  expect(hipBackend.describe().notes[1]).toMatch(/^Kernels for gfx942/);
});

defineConformanceTests(test, hipBackend, OPTIONS);
