// The HIP backend, through the forwarder, on a real NVIDIA GPU and the real NVRTC.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defineConformanceTests } from '@tensorferry/conformance';
import { afterAll, beforeEach, expect, test } from 'vitest';
import 'tensorferry';
import { cudaBackend } from '../../packages/backend-cuda/src/index.js';
import { findNvrtc, NO_NVRTC } from '../../packages/backend-cuda/test/toolkit.js';
import { hipBackend } from '../../packages/backend-hip/src/index.js';
import {
  buildForwarder,
  FORWARDER,
  forwarderEnvironment,
} from '../../packages/backend-hip/test/forwarder/index.mjs';
import { OPTIONS } from './options.js';

const absence = await setUp();

/** Returns the reason if the tests cannot run. */
async function setUp() {
  try {
    cudaBackend.guard.deviceCount();
  } catch (error) {
    return error.message;
  }
  const nvrtc = process.env.TENSORFERRY_NVRTC_LIBRARY || findNvrtc();
  if (!nvrtc) return NO_NVRTC;
  // The machine with the GPU may have been given built files and no compiler.
  if (!existsSync(FORWARDER)) await buildForwarder();
  const cache = mkdtempSync(join(tmpdir(), 'tensorferry-hip-'));
  afterAll(() => rmSync(cache, { recursive: true }));
  const driver = process.env.TENSORFERRY_CUDA_LIBRARY || 'libcuda.so.1';
  Object.assign(process.env, forwarderEnvironment({ driver, nvrtc, cache }));
  return '';
}

beforeEach(({ skip }) => skip(absence !== '', absence));

test('there are two devices with kernels, so that no check is skipped or takes a slow path', async () => {
  await hipBackend.prepare(1);
  expect(hipBackend.describe().notes[1]).toMatch(/^Kernels for gfx942/);
});

defineConformanceTests(test, hipBackend, OPTIONS);
