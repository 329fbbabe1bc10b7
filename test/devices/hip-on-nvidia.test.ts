// The HIP backend, through the forwarder, on a real NVIDIA GPU and the real NVRTC.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cudaBackend } from '@tensorferry/backend-cuda';
import { afterAll, beforeEach } from 'vitest';
import { nvrtcInToolkit, nvrtcInWheels } from '../../packages/backend-cuda/test/toolkit.js';
import {
  buildForwarder,
  forwarderEnvironment,
} from '../../packages/backend-hip/test/forwarder/index.mjs';
import { defineForwardedTests } from './hip.js';

const absence = await setUp();

/** Returns the reason if the tests cannot run. */
async function setUp() {
  try {
    cudaBackend.guard.deviceCount();
  } catch (error) {
    return error.message;
  }
  const nvrtc = process.env.TENSORFERRY_NVRTC_LIBRARY || nvrtcInToolkit() || nvrtcInWheels();
  if (!nvrtc) return "libnvrtc is not under CUDA_HOME, beside nvcc or in Python's nvidia wheels";
  await buildForwarder();
  const cache = mkdtempSync(join(tmpdir(), 'tensorferry-hip-'));
  afterAll(() => rmSync(cache, { recursive: true }));
  const driver = process.env.TENSORFERRY_CUDA_LIBRARY || 'libcuda.so.1';
  Object.assign(process.env, forwarderEnvironment({ driver, nvrtc, cache }));
  return '';
}

beforeEach(({ skip }) => skip(absence !== '', absence));

defineForwardedTests();
