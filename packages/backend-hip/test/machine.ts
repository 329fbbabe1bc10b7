import { createGpuBackend } from '@tensorferry/gpu';
import { afterEach, expect, vi } from 'vitest';
import { scratchFolder } from '../../backend-cuda/test/scratch.js';
import { standInControls } from '../../backend-cuda/test/stand-in/index.mjs';
import { hip } from '../src/vendor.js';
import { forwarderOnStandIn } from './forwarder/index.mjs';

Object.assign(process.env, await forwarderOnStandIn());

export const controls = standInControls(process.env.FORWARDER_DRIVER);

afterEach(() => {
  vi.unstubAllEnvs();
  expect(controls.violations()).toEqual([]);
});

/** The HIP backend on the forwarder and the stand-in for CUDA, with an empty cache. */
export function hipMachine(variables = {}) {
  const folder = scratchFolder();
  for (const [name, value] of Object.entries({ XDG_CACHE_HOME: folder, ...variables })) {
    vi.stubEnv(name, value);
  }
  return { backend: createGpuBackend(hip), folder };
}

export const kernelNote = (backend) => backend.describe().notes[1];
