import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { createGpuBackend } from '@tensorferry/gpu';
import { describe, expect, test, vi } from 'vitest';
import { cuda } from '../src/vendor.js';
import { freshMachine, kernelSource } from './fresh-machine.js';
import { hostSpan, pattern, rig, thrownBy, transposingCast } from './rig.js';

async function expectUnavailable(backend, message, cure) {
  const expected = {
    code: 'DEVICE_UNAVAILABLE',
    message: expect.stringMatching(message),
    cure: expect.stringMatching(cure),
  };
  await expect(backend.prepare()).rejects.toMatchObject(expected);
  expect(thrownBy(backend.guard.deviceCount)).toMatchObject(expected);
}

describe('the cause and the cure are given for', () => {
  test('a missing driver, with each path tried', () => {
    const driver = { ...cuda.driver, libraries: () => ['libabsent.so.1', 'libm.so.6'] };
    return expectUnavailable(
      createGpuBackend({ ...cuda, driver }, {}),
      /tried libabsent\.so\.1 \(cannot open .*\), libm\.so\.6 \(it has no function cuInit\)$/,
      /install driver 525/,
    );
  });

  test('a library setting that is wrong', () => {
    const backend = createGpuBackend(cuda, { TENSORFERRY_CUDA_LIBRARY: 'libabsent.so' });
    return expectUnavailable(backend, /tried libabsent\.so \(/, /unset TENSORFERRY_CUDA_LIBRARY/);
  });

  test('a missing addon', () => {
    const { backend, folder } = freshMachine();
    rmSync(join(folder, 'cuda.node'));
    return expectUnavailable(backend, /^cannot load .*cuda\.node/, /from source/);
  });

  test('no device', () =>
    expectUnavailable(
      freshMachine({ devices: 0 }).backend,
      /^cuInit failed with CUDA_ERROR_NO_DEVICE \(100\)/,
      /CUDA_VISIBLE_DEVICES/,
    ));

  test('an old driver', () =>
    expectUnavailable(
      freshMachine({ version: 11080 }).backend,
      /supports CUDA 11\.8, and CUDA 12\.0 or later is needed/,
      /Update/,
    ));

  test.each([
    ['a stub', 'cuDriverGetVersion', 34, /CUDA_ERROR_STUB_LIBRARY \(34\)/, /LD_LIBRARY_PATH/],
    ['a half-updated driver', 'cuInit', 803, /^cuInit failed .*803/, /Reboot/],
    ['any other failure', 'cuInit', 999, /^cuInit failed with error \(999\)$/, /nvidia-smi/],
  ])('%s', (_, symbol, status, message, cure) => {
    const { backend, controls } = freshMachine();
    controls.inject(symbol, status);
    controls.inject(symbol, status);
    return expectUnavailable(backend, message, cure);
  });

  test.each(['2', '0,', '-1', 'all', '0.5', '0 1', '\x1b[2J'])('the device list %j', (list) =>
    expectUnavailable(
      freshMachine({ variables: { TENSORFERRY_CUDA_DEVICES: list } }).backend,
      /^TENSORFERRY_CUDA_DEVICES is "[ -~]+", not a list .* from 0 to 1$/,
      /such as 0,0/,
    ),
  );
});

test('the device list picks and orders GPUs', () => {
  const variables = { TENSORFERRY_CUDA_DEVICES: '2, 1,2' };
  const { backend, controls } = freshMachine({ devices: 3, variables });
  expect(backend.describe().devices).toEqual([
    'Stand-in GPU 2, 4.0 GiB, sm_90, GPU 2',
    'Stand-in GPU 1, 4.0 GiB, sm_90',
    'Stand-in GPU 2, 4.0 GiB, sm_90, a further context on GPU 2',
  ]);
  for (const device of [0, 1, 2]) backend.allocator.allocate(device, 512);
  expect(controls.calls()).toMatchObject({ cuDevicePrimaryCtxRetain: 2, cuCtxCreate_v2: 1 });
});

test('only a GPU that is used gets a context', async () => {
  const { backend, controls } = freshMachine({ devices: 4 });
  expect(controls.calls()).toEqual({});
  await backend.prepare();
  expect(backend.guard.deviceCount()).toBe(4);
  backend.describe();
  expect(controls.live().contexts).toBe(0);
  rig(backend, 2).upload(pattern(8));
  expect(controls.live().contexts).toBe(1);
  expect(controls.calls().cuModuleLoadData).toBeUndefined();
});

test.each([
  ['prebuilt', undefined],
  ['compiled', null],
])('slow calls stay off the JavaScript thread, with %s kernels', async (_, images) => {
  const { backend, controls } = freshMachine({ images });
  await backend.prepare(1);
  await backend.allocator.allocateAsync(0, 512);
  await backend.allocator.pinAsync(1, hostSpan(4096));
  expect(backend.copyEngine.planStrided(1, transposingCast(8, 8))).toBeDefined();
  const slowCalls = /cuInit|Retain|LoadData|FuncLoad|MemAlloc|HostRegister|CompileProgram/;
  expect(Object.keys(controls.callsHere()).filter((call) => slowCalls.test(call))).toEqual([]);
  expect(controls.calls().cuFuncLoad).toBe(Object.keys(kernelSource().units).length);
});

test.each(['cuInit', 'cuDevicePrimaryCtxRetain', 'cuModuleLoadData', 'cuFuncLoad'])(
  'a blocking call works while prepare is inside %s',
  async (symbol) => {
    const { backend, controls } = freshMachine();
    controls.delay(symbol, 40);
    const prepared = backend.prepare(0);
    while (!controls.calls()[symbol]) await nextTurn();
    const gpu = rig(backend);
    const place = gpu.allocate(2);
    backend.copyEngine.fill(place, Uint8Array.of(3), 2, gpu.stream);
    expect([...gpu.download(place, 2)]).toEqual([3, 3]);
    await prepared;
    expect(controls.calls()).toMatchObject({
      cuDevicePrimaryCtxRetain: 1,
      cuModuleLoadData: Object.keys(kernelSource().units).length,
    });
  },
);

test('a slow call does not hold up another', async () => {
  const { backend, controls } = freshMachine();
  await backend.prepare(0);
  controls.delay('cuMemHostRegister_v2', 1000);
  const pinned = vi.fn();
  const pinning = backend.allocator.pinAsync(0, hostSpan(4096)).then(pinned);
  await backend.allocator.allocateAsync(0, 512);
  expect(pinned).not.toHaveBeenCalled();
  await pinning;
});
