// A library that passes HIP's calls to CUDA, so that the HIP backend runs with no AMD GPU.
// FORWARDER_ARCHITECTURE and FORWARDER_VERSION change what it claims to be, at any time.
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildLibrary } from '../../../../scripts/native.mjs';
import { standInEnvironment } from '../../../backend-cuda/test/stand-in/index.mjs';
import { filesEndingIn } from '../../../gpu/scripts/build-addon.mjs';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

export const FORWARDER = path('../../build/test/hip-forwarder.so');

export async function buildForwarder() {
  const sources = await filesEndingIn('.cc', path('.'));
  const units = sources.map((source) => ({ source }));
  await buildLibrary(FORWARDER, { units, folders: [path('.')] });
}

/**
 * The variables that put the `hip` backend on these CUDA libraries. They must go in `process.env`.
 * `cache` must not be the user's: it will hold NVIDIA's code under an AMD name.
 */
export function forwarderEnvironment({ driver, nvrtc, cache }) {
  const builtins = readdirSync(dirname(nvrtc)).find((name) => /^libnvrtc-builtins\.so/.test(name));
  return {
    TENSORFERRY_HIP_LIBRARY: FORWARDER,
    TENSORFERRY_HIPRTC_LIBRARY: FORWARDER,
    TENSORFERRY_HIP_DEVICES: '',
    XDG_CACHE_HOME: cache,
    FORWARDER_DRIVER: driver,
    FORWARDER_NVRTC: nvrtc,
    FORWARDER_NVRTC_BUILTINS: builtins ? join(dirname(nvrtc), builtins) : '',
  };
}

/** Builds the forwarder and the stand-in for CUDA, and returns the variables that join them. */
export async function forwarderOnStandIn() {
  const [cuda] = await Promise.all([standInEnvironment(), buildForwarder()]);
  const standIn = cuda.TENSORFERRY_CUDA_LIBRARY;
  return forwarderEnvironment({ driver: standIn, nvrtc: standIn, cache: cuda.XDG_CACHE_HOME });
}
