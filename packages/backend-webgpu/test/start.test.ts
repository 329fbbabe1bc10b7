import { spawnSync } from 'node:child_process';
import { rmSync, symlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { device, deviceAsync, registerBackend, tensor } from 'tensorferry';
import { beforeAll, expect, test } from 'vitest';
import { bundle } from '../../../scripts/bundle.mjs';
import webgpu, { webgpuBackend } from '../src/index.js';
import { adapterTest, gpu } from './support.js';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

// Inside the package, where `webgpu` resolves.
beforeAll(async () => {
  rmSync(path('../build/test'), { recursive: true, force: true });
  const dir = path('../build/test/dist');
  await bundle({ input: path('program.ts'), dir, external: ['webgpu'] });
  symlinkSync(path('../../backend-cpu/build'), path('../build/test/build'));
});

/** The program must end by itself, and well. */
function run(name) {
  const args = ['--expose-gc', path('../build/test/dist/program.js'), name];
  const ended = spawnSync(process.execPath, args, { encoding: 'utf8', timeout: 30_000 });
  expect(ended.signal ?? ended.status, ended.stderr).toBe(0);
  return ended.stdout && JSON.parse(ended.stdout);
}

test('importing and registering load nothing of Dawn', () => {
  expect(run('importOnly')).toEqual([]);
});

test('with no adapter there is a cause and a cure', () => {
  expect(run('noAdapter')).toEqual({
    code: 'DEVICE_UNAVAILABLE',
    cause: 'WebGPU found no adapter',
    cure: expect.stringContaining('Vulkan'),
  });
});

test('a worker is refused, so that terminating it cannot abort the process', () => {
  expect(run('terminateWorker')).toEqual({
    code: 'DEVICE_UNAVAILABLE',
    message: expect.stringMatching(/not started in a worker.*main thread/s),
  });
});

for (const [name, program, printed] of [
  ['after a round trip and a collection', 'roundTrip', [2, 1]],
  ['with work still queued', 'endWithWorkQueued', 'float16'],
  ['by process.exit during a read', 'exitDuringRead', ''],
  ['after the user has dropped their GPU object', 'dropOwnGpu', [1, 2]],
  ['after a worker has used a GPU object of its own', 'ownGpuInWorker', [1, 2]],
]) {
  adapterTest(`the process ends ${name}`, () => expect(run(program)).toEqual(printed));
}

adapterTest('the default export starts asynchronously, and says so', async () => {
  registerBackend(webgpu);
  expect(() => device('webgpu')).toThrow(/await deviceAsync\('webgpu'\)/);
  await deviceAsync('webgpu');
  expect(await tensor([1], { device: 'webgpu' }).itemAsync()).toBe(1);
});

adapterTest("a user's device is ready at once", async () => {
  const own = await (await gpu.requestAdapter()).requestDevice();
  expect(() => webgpuBackend(own)).toThrow(/pass \{ device\?/);
  registerBackend(webgpuBackend({ device: own, gpu, type: 'ready' }));
  expect(await tensor([1], { device: 'ready' }).itemAsync()).toBe(1);
});

test.each([null, 'webgpu', { device: 0 }, { device: Promise.resolve() }, { gpu: {} }, { gpus: 1 }])(
  'the options %o are refused',
  (options) => {
    const refusal = expect.objectContaining({ code: 'INVALID_ARGUMENT' });
    expect(() => webgpuBackend(options)).toThrow(refusal);
  },
);
