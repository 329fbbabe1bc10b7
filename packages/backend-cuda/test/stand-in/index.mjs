// A stand-in for the CUDA driver and NVRTC, which lets the real addon run where there is no GPU.
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { buildLibrary } from '../../../../scripts/native.mjs';
import { filesEndingIn } from '../../../gpu/scripts/build-addon.mjs';
import { emulatorFolders, emulatorUnits } from '../../../gpu/test/kernels/build.mjs';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/**
 * @typedef {object} Settings
 * @property {number} [devices] 2 by default.
 * @property {number} [memory] Bytes on each device, 4 GiB by default.
 * @property {boolean} [peerAccess] True by default.
 * @property {number} [version] The driver's, 13000 by default.
 * @property {number} [capability] 90 by default, for sm_90.
 * @property {number} [compilerMinor] The stand-in compiler's version is 0 and this.
 */

/**
 * Builds the stand-in, and returns the variables that make the `cuda` backend use it.
 * @param {Settings} settings
 */
export async function standInEnvironment(settings = {}) {
  const library = path('../../build/test/cuda-stand-in.node');
  const sources = await filesEndingIn('.cc', path('.'));
  await buildLibrary(library, {
    units: [...sources.map((source) => ({ source })), ...emulatorUnits],
    folders: [path('.'), ...emulatorFolders],
  });
  const variables = Object.entries(settings).map(([name, value]) => [
    `STAND_IN_${name}`,
    String(Number(value)),
  ]);
  return {
    TENSORFERRY_CUDA_LIBRARY: library,
    TENSORFERRY_NVRTC_LIBRARY: library,
    XDG_CACHE_HOME: path('../../build/test/cache'),
    ...Object.fromEntries(variables),
  };
}

/**
 * Steers the stand-in that this process uses.
 * - `configure(settings)`
 * - `inject(symbol, status, { skip?, sticky? })` fails one call, after `skip` others. The symbol
 *   `*` is any call, and `work` is queued work as it runs, which always kills its context.
 * - `disarm()` drops the injections that have not fired, and returns their number.
 * - `delay(symbol, milliseconds)` makes every such call slow.
 * - `stall(on)`: polling does not run the work that is queued meanwhile, until `resume()`.
 * - `live()` counts contexts, allocations, pins, streams, events and queued work.
 * - `calls()` and `callsHere()` count calls by symbol, on all threads and on this one.
 * - `violations()` lists each misuse of the driver, which is also printed.
 * - `contextsHere()` is this thread's stack, and `pushForeignContext()` puts another library's on it.
 */
export const standInControls = (library = process.env.TENSORFERRY_CUDA_LIBRARY) =>
  createRequire(import.meta.url)(library);
