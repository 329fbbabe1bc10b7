import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { createGpuBackend } from '@tensorferry/gpu';
import { expect, onTestFinished } from 'vitest';
import { cuda } from '../src/vendor.js';
import { linkBuild, scratchFolder } from './scratch.js';
import { standInControls, standInEnvironment } from './stand-in/index.mjs';

const { TENSORFERRY_CUDA_LIBRARY: standIn } = await standInEnvironment();

export const RELEASED_IMAGES = {
  toolkit: '12.8',
  architectures: ['sm_75', 'sm_80', 'sm_90', 'sm_100', 'sm_120'],
};

/**
 * A backend on a stand-in driver that nothing has touched: each copy of the library has its own
 * state. Its build folder has `images`, or none if that is null. A misuse fails the test.
 */
export function freshMachine({ variables = {}, images = RELEASED_IMAGES, ...settings } = {}) {
  const folder = scratchFolder();
  const library = join(folder, 'driver.node');
  copyFileSync(standIn, library);
  const controls = standInControls(library);
  const defaults = {
    devices: 2,
    memory: 2 ** 32,
    peerAccess: true,
    version: 13000,
    capability: 90,
  };
  controls.configure({ ...defaults, ...settings });
  onTestFinished(() => expect(controls.violations()).toEqual([]));

  linkBuild('backend-cuda', folder, /^cuda(\.node|-source\.json)$/);
  if (images) writeImages(folder, images);
  const environment = {
    TENSORFERRY_CUDA_LIBRARY: library,
    TENSORFERRY_NVRTC_LIBRARY: library,
    XDG_CACHE_HOME: folder,
    ...variables,
  };
  const vendor = { ...cuda, buildFolder: pathToFileURL(`${folder}/`) };
  const open = () => createGpuBackend(vendor, environment);
  return { backend: open(), open, controls, folder };
}

function writeImages(folder, manifest) {
  const files = {};
  for (const unit of Object.keys(kernelSource().units)) {
    files[unit] = `cuda-${unit}.fatbin`;
    writeFileSync(join(folder, files[unit]), `stand-in image of prebuilt ${unit}`);
  }
  writeFileSync(join(folder, 'cuda-images.json'), JSON.stringify({ ...manifest, files }));
}

export const kernelSource = () =>
  JSON.parse(readFileSync(new URL('cuda-source.json', cuda.buildFolder), 'utf8'));
