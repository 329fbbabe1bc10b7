// Where the kernels come from.
import {
  chmodSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { freshMachine, kernelSource } from './fresh-machine.js';
import { rig, transposingCast } from './rig.js';

const UNITS = Object.keys(kernelSource().units).length;

const hasKernels = (backend) => !!backend.copyEngine.planStrided(0, transposingCast(4, 4));
const noteOf = (backend) => backend.describe().notes[1];

test.each([
  [75, 12000, /^Kernels for sm_75: built ahead of time with toolkit 12\.8$/],
  [89, 12000, /built ahead/],
  [121, 13000, /built ahead/],
  [130, 13000, /built ahead/],
  [110, 12040, /by NVRTC 0\.0 .*, because the built ones need a driver for CUDA 12\.8$/],
  [70, 12080, /by NVRTC 0\.0 .*, because the built ones need sm_75 or later$/],
])('sm_%i with driver %i', (capability, version, note) => {
  const { backend } = freshMachine({ capability, version });
  expect(noteOf(backend)).toMatch(note);
  expect(hasKernels(backend)).toBe(true);
  expect(noteOf(backend)).toMatch(note);
});

test('images from a later toolkit than the driver are passed over', () => {
  const images = { toolkit: '13.0', architectures: ['sm_90'] };
  const { backend } = freshMachine({ images, version: 12080 });
  expect(noteOf(backend)).toMatch(/by NVRTC .* need a driver for CUDA 13\.0$/);
});

test('an image that the driver refuses is compiled instead', () => {
  const { backend, controls } = freshMachine();
  controls.inject('cuModuleLoadData', 209);
  expect(hasKernels(backend)).toBe(true);
  expect(noteOf(backend)).toMatch(/by NVRTC .*, because cuModuleLoadData failed on cuda:0 .*209/);
});

test('with no image and no compiler, it declines and says what to do', async () => {
  const variables = { TENSORFERRY_NVRTC_LIBRARY: 'libabsent.so' };
  const { backend } = freshMachine({ images: null, variables });
  const note = /^No kernels for sm_90.*none were compiled.*tried libabsent\.so .* Install NVRTC/;
  expect(noteOf(backend)).toMatch(note);
  await backend.prepare(0);
  const gpu = rig(backend);
  expect(hasKernels(backend)).toBe(false);
  expect(backend.copyEngine.fill(gpu.allocate(1), Uint8Array.of(1), 1, gpu.stream)).toBe(false);
  expect(noteOf(backend)).toMatch(note);
});

test('a compile that fails is tried once, and its log is shown', () => {
  const { backend, controls } = freshMachine({ images: null });
  controls.inject('nvrtcCompileProgram', 6);
  expect([hasKernels(backend), hasKernels(backend)]).toEqual([false, false]);
  expect(noteOf(backend)).toMatch(/nvrtcCompileProgram failed with NVRTC_\w+\s.*told to fail/);
});

test('GPUs that are prepared together compile once', async () => {
  const { backend, controls } = freshMachine({ images: null, devices: 4 });
  await Promise.all([0, 1, 2, 3].map((device) => backend.prepare(device)));
  expect(controls.calls()).toMatchObject({
    nvrtcCompileProgram: UNITS,
    cuModuleLoadData: 4 * UNITS,
  });
});

describe('the disk cache', () => {
  function warmCache() {
    const machine = freshMachine({ images: null });
    const count = () => machine.controls.calls().nvrtcCompileProgram ?? 0;
    /** As if in a new process. */
    const compilesOnRestart = () => {
      const before = count();
      expect(hasKernels(machine.open())).toBe(true);
      return count() - before;
    };
    expect(compilesOnRestart()).toBe(UNITS);
    return { ...machine, compilesOnRestart, cache: join(machine.folder, 'tensorferry/kernels') };
  }

  test('is private, and saves the second compile', () => {
    const { cache, compilesOnRestart } = warmCache();
    expect(compilesOnRestart()).toBe(0);
    expect(statSync(cache).mode & 0o777).toBe(0o700);
    const modes = readdirSync(cache).map((name) => statSync(join(cache, name)).mode & 0o777);
    expect(modes).toEqual(Array(UNITS).fill(0o600));
  });

  test('tells compilers, architectures and sources apart', () => {
    const { controls, folder, compilesOnRestart } = warmCache();
    controls.configure({ compilerMinor: 1 });
    expect(compilesOnRestart()).toBe(UNITS);
    controls.configure({ capability: 80 });
    expect(compilesOnRestart()).toBe(UNITS);
    const source = kernelSource();
    source.headers[Object.keys(source.headers)[0]] += '\n';
    rmSync(join(folder, 'cuda-source.json'));
    writeFileSync(join(folder, 'cuda-source.json'), JSON.stringify(source));
    expect(compilesOnRestart()).toBe(UNITS);
  });

  test('replaces a file that was cut short', () => {
    const { cache, compilesOnRestart } = warmCache();
    const file = join(cache, readdirSync(cache)[0]);
    truncateSync(file, statSync(file).size - 1);
    expect([compilesOnRestart(), compilesOnRestart()]).toEqual([1, 0]);
  });

  test('is not trusted if others can write to it', () => {
    const { cache, open, compilesOnRestart } = warmCache();
    chmodSync(cache, 0o777);
    expect(compilesOnRestart()).toBe(UNITS);
    expect(noteOf(open())).toContain('not cached (other users can write to');
  });

  test('uses no file that others can write to, or that stands in for another', () => {
    const { cache, compilesOnRestart } = warmCache();
    const [open, replaced, other] = readdirSync(cache).map((name) => join(cache, name));
    chmodSync(open, 0o666);
    writeFileSync(replaced, readFileSync(other));
    expect([compilesOnRestart(), compilesOnRestart()]).toEqual([2, 0]);
  });

  test('is done without if it cannot be made', () => {
    const { cache, open, compilesOnRestart } = warmCache();
    rmSync(cache, { recursive: true });
    writeFileSync(cache, '');
    expect(compilesOnRestart()).toBe(UNITS);
    expect(noteOf(open())).toContain('not cached (EEXIST');
  });
});
