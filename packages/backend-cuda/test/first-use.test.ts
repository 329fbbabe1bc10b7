// What must wait for the kernels to be compiled, where none were built with the package.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load, open, registerBackend, save, scope, tensor } from 'tensorferry';
import { expect, test } from 'vitest';
import { freshMachine } from './fresh-machine.js';

let machines = 0;

async function machine(settings) {
  const { backend, controls, folder } = freshMachine(settings);
  const device = `fresh${machines++}`;
  registerBackend({ ...backend, type: device });
  const [path, copy] = ['a', 'b'].map((name) => join(folder, `${name}.safetensors`));
  const sizes = [3, 5, 0, 7, 100_000, 9];
  const arrays = sizes.map((size) => Float32Array.from({ length: size }, (_, at) => at + size));
  await scope(() => save(path, new Map(arrays.map((array, at) => [`t${at}`, tensor(array)]))));
  return { device, controls, path, copy };
}

test('plain loads, saves and clones compile nothing', async () => {
  const { device, controls, path, copy } = await machine({ images: null });
  for (const input of [path, readFileSync(path)]) {
    using model = await load(input, { device });
    using file = await open(input, { device });
    using clone = (await file.read('t0')).clone();
    await save(copy, new Map([...model.tensors, ['t0', clone]]));
    expect(readFileSync(copy).equals(readFileSync(path))).toBe(true);
  }
  expect(controls.calls().nvrtcCompileProgram).toBeUndefined();
  expect(controls.callsHere().cuDevicePrimaryCtxRetain).toBeUndefined();
});

test('a load that casts compiles off the event loop', async () => {
  const { device, controls, path } = await machine({ images: null });
  using model = await load(path, { device, dtype: 'float64' });
  expect(model.tensors.get('t0').toArray()).toEqual([3, 4, 5]);
  expect(controls.calls().nvrtcCompileProgram).toBeGreaterThan(0);
  expect(controls.callsHere().nvrtcCompileProgram).toBeUndefined();
});

test('a plain load brings in the kernels that are built, off the event loop', async () => {
  const { device, controls, path } = await machine({});
  (await load(path, { device })).dispose();
  expect(controls.calls().cuModuleLoadData).toBeGreaterThan(0);
  expect(controls.callsHere().cuModuleLoadData).toBeUndefined();
});
