// Against the real headers and NVRTC. None of this needs a GPU.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { constantChecks, headerChecker, prototypeChecks } from '../../gpu/test/headers.js';
import { CU, STICKY_ERRORS } from '../src/constants.js';
import { COMPILER_SYMBOLS, DRIVER_SYMBOLS } from '../src/symbols.js';
import { freshMachine, kernelSource } from './fresh-machine.js';
import { findInToolkit, nvrtcInToolkit } from './toolkit.js';

// The macro makes cuda.h declare each exported symbol, where it would map names to their newest form.
const complaints = headerChecker(
  new URL('../native', import.meta.url),
  '__CUDA_API_VERSION_INTERNAL',
);

function needHeader(name, skip) {
  const header = findInToolkit(`include/${name}`);
  skip(!header, `${name} is neither under CUDA_HOME nor beside nvcc`);
  return header;
}

describe('the real headers agree with', () => {
  test("the driver's prototypes", ({ skip }) => {
    const header = needHeader('cuda.h', skip);
    expect(complaints(header, prototypeChecks('Driver', DRIVER_SYMBOLS))).toBe('');
    const older = prototypeChecks('Driver', { allocate: 'cuMemAlloc' });
    expect(complaints(header, older)).toContain('cuMemAlloc does not match');
  });

  test("the driver's constants", ({ skip }) => {
    const checks = constantChecks({
      ...CU,
      ...STICKY_ERRORS,
      CUDA_ERROR_NOT_READY: 'gpu::kNotReady',
    });
    expect(complaints(needHeader('cuda.h', skip), checks)).toBe('');
  });

  test("NVRTC's prototypes", ({ skip }) => {
    const checks = prototypeChecks('Compiler', COMPILER_SYMBOLS);
    expect(complaints(needHeader('nvrtc.h', skip), checks)).toBe('');
  });
});

describe('the real NVRTC', () => {
  function machineWithNvrtc(capability, skip) {
    const library = nvrtcInToolkit();
    skip(!library, 'libnvrtc is neither under CUDA_HOME nor beside nvcc');
    const variables = { TENSORFERRY_NVRTC_LIBRARY: library };
    return freshMachine({ images: null, capability, variables });
  }

  test('compiles every unit to machine code', async ({ skip }) => {
    const { backend, folder } = machineWithNvrtc(90, skip);
    await backend.prepare(0);
    expect(backend.describe().notes[1]).toMatch(/^Kernels for sm_90: compiled .* by NVRTC 1\d\.\d/);
    const cache = join(folder, 'tensorferry/kernels');
    const images = readdirSync(cache).map((name) => readFileSync(join(cache, name), 'latin1'));
    for (const unit of Object.keys(kernelSource().units)) {
      expect(images.filter((image) => image.includes(`.text.${unit}_`))).toHaveLength(1);
    }
  });

  test('says so when it does not know the GPU', async ({ skip }) => {
    const { backend } = machineWithNvrtc(990, skip);
    await backend.prepare(0);
    expect(backend.describe().notes[1]).toMatch(/^No kernels .*INVALID_OPTION\s.*gpu-architecture/);
  });
});
