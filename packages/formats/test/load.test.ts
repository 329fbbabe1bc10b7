import { truncateSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { device, load, scope, withDevice } from 'tensorferry';
import { describe, expect, test } from 'vitest';
import { allocated, DEVICES, entry, expectRefusal, rawFile, scratch, sim } from './support.js';

const MIXED = rawFile(
  {
    weight: entry('F32', [2, 2], 3, 19),
    __metadata__: { format: 'pt', step: '7' },
    ids: entry('I8', [2], 0, 2),
    quantised: entry('F8_E4M3', [], 2, 3),
  },
  Uint8Array.of(5, 0xff, 0x38, ...new Uint8Array(Float32Array.of(1, 2, 3, 4.5).buffer)),
);

const each = (model, read) =>
  Object.fromEntries(Array.from(model.tensors, ([name, tensor]) => [name, read(tensor)]));
const valuesOf = (model) => each(model, (tensor) => tensor.toArray());
const VALUES = {
  weight: [
    [1, 2],
    [3, 4.5],
  ],
  ids: [5, -1],
  quantised: 1,
};

function onDisk(bytes) {
  const { path } = scratch();
  writeFileSync(path, bytes);
  return path;
}

const SIZE = 40 * 2 ** 20;
const LARGE = rawFile(
  { a: entry('U8', [SIZE / 2], 0, SIZE / 2), b: entry('U8', [SIZE / 2], SIZE / 2, SIZE) },
  SIZE,
);

describe.each(DEVICES)('onto %s', (device) => {
  test.each([
    ['a path', () => onDisk(MIXED)],
    ['a file URL', () => pathToFileURL(onDisk(MIXED))],
    ['bytes inside a larger buffer', () => Buffer.concat([Buffer.alloc(3), MIXED]).subarray(3)],
    ['an ArrayBuffer', () => Uint8Array.from(MIXED).buffer],
  ])('loads unaligned tensors from %s', async (_, source) => {
    using model = await load(source(), { device });
    expect(valuesOf(model)).toEqual(VALUES);
    expect([...model.tensors.keys()]).toEqual(['weight', 'ids', 'quantised']);
    expect(String(model.tensors.get('ids').device)).toBe(device);
    expect(model.metadata).toEqual({ format: 'pt', step: '7' });
    expect(model.value.weight).toBe(model.tensors.get('weight'));
  });

  test('a plain dtype leaves integers and narrow floats alone', async () => {
    using model = await load(onDisk(MIXED), { device, dtype: 'bfloat16' });
    expect(each(model, (tensor) => tensor.dtype)).toEqual({
      weight: 'bfloat16',
      ids: 'int8',
      quantised: 'float8_e4m3fn',
    });
    expect(valuesOf(model)).toEqual(VALUES);
  });

  test('the tensors do not depend on their source afterwards', async () => {
    const [path, bytes] = [onDisk(MIXED), Buffer.from(MIXED)];
    using fromFile = await load(path, { device });
    using fromBytes = await load(bytes, { device });
    truncateSync(path);
    bytes.fill(0);
    expect([fromFile, fromBytes].map(valuesOf)).toEqual([VALUES, VALUES]);
  });

  test('progress rises to the bytes in the file', async () => {
    const calls = [];
    using _ = await load(onDisk(LARGE), { device, onProgress: (...call) => calls.push(call) });
    expect(calls).toEqual(calls.toSorted((a, b) => a[0] - b[0]));
    expect(calls.at(-1)).toEqual([SIZE, SIZE]);
  });

  test('an abort midway frees all it took', async () => {
    const [before, stop, reason] = [allocated(), new AbortController(), new Error('enough')];
    const options = { device, signal: stop.signal, onProgress: () => stop.abort(reason) };
    await expect(load(onDisk(LARGE), options)).rejects.toBe(reason);
    expect(allocated()).toEqual(before);
  });

  test('so does a progress callback that throws', async () => {
    const before = allocated();
    const onProgress = () => {
      throw new RangeError('mine');
    };
    await expect(load(onDisk(LARGE), { device, onProgress })).rejects.toThrow(RangeError);
    expect(allocated()).toEqual(before);
  });

  test('so does a file that shrinks after its header was read', async () => {
    const [before, path] = [allocated(), onDisk(LARGE)];
    const shrink = () => {
      truncateSync(path, SIZE - 5);
      return device;
    };
    await expectRefusal(load(path, { device: shrink }), 'BAD_FILE', /^load ".*a\.safetensors": /);
    expect(allocated()).toEqual(before);
  });
});

test('functions choose a device and a dtype for each tensor', async () => {
  const seen = [];
  using model = await load(MIXED, {
    device: (name) => ({ weight: device('sim:1'), quantised: 'meta' })[name],
    dtype: (name, description) => {
      seen.push([name, description]);
      return name === 'ids' ? 'float64' : undefined;
    },
  });
  expect(seen[0]).toEqual(['weight', { shape: [2, 2], dtype: 'float32' }]);
  expect(each(model, (tensor) => `${tensor.dtype} ${tensor.device}`)).toEqual({
    weight: 'float32 sim:1',
    ids: 'float64 cpu',
    quantised: 'float8_e4m3fn meta',
  });
  expect(model.tensors.get('ids').toArray()).toEqual([5, -1]);
});

test("a name with no index means the caller's current device", async () => {
  const loadUnder = (current) => withDevice(current, () => load(onDisk(MIXED), { device: 'sim' }));
  const models = await Promise.all(['sim:1', 'sim:0'].map(loadUnder));
  expect(models.map((model) => String(model.value.ids.device))).toEqual(['sim:1', 'sim:0']);
  for (const model of models) model.dispose();
});

test('meta reads the header alone, however large the tensors', async () => {
  const size = 2 ** 36;
  const header = rawFile({ huge: entry('U8', [size], 0, size) });
  const path = onDisk(header);
  truncateSync(path, header.length + size);
  using model = await load(path, { device: 'meta', maxBytes: 0 });
  expect(model.value.huge.shape).toEqual([size]);
});

test('the result joins no scope, and disposes what it loaded but not what was retained', async () => {
  const before = allocated();
  const loaded = [];
  await scope(async () => void loaded.push(await load(MIXED)));
  const [model] = loaded;
  expect(valuesOf(model)).toEqual(VALUES);
  const kept = model.value.ids.retain();
  model.tensors.clear();
  model.dispose();
  model.dispose();
  expect(() => model.value.weight.toArray()).toThrow(/disposed/);
  expect(kept.toArray()).toEqual(VALUES.ids);
  kept.dispose();
  expect(allocated()).toEqual(before);
});

test('maxBytes counts the bytes after casts', async () => {
  using _ = await load(MIXED, { maxBytes: 19 });
  const wider = load(MIXED, { maxBytes: 19, dtype: 'float64' });
  await expectRefusal(wider, 'INVALID_ARGUMENT', /35 bytes; raise maxBytes from 19/);
});

test('format lists what is allowed', async () => {
  using _ = await load(MIXED, { format: ['gguf', 'safetensors'] });
  await expectRefusal(load(MIXED, { format: 'gguf' }), 'UNSUPPORTED', /omits 'safetensors'/);
});

test('too little memory, or a fault of the device, frees all it took', async () => {
  const before = allocated();
  const wide = load(LARGE, { device: 'sim:0', dtype: () => 'float64' });
  await expectRefusal(wide, 'OUT_OF_MEMORY', /^load: /);
  sim.inject({ call: 'write', after: 1 });
  await expectRefusal(load(onDisk(LARGE), { device: 'sim:0' }), 'DEVICE_FAULT', /^load /);
  expect(allocated()).toEqual(before);
});

test.each([
  [{ dtpye: 'float16' }, /no option "dtpye"; use device, dtype/],
  [{ dtype: 'half-ish' }, /half-ish/],
  [{ dtype: () => 'f32' }, /f32/],
  [{ device: 0 }, /device must be a device, its name or a function, not 0/],
  [{ format: 'onnx' }, /format must be one or more of safetensors/],
  [{ maxBytes: Number.NaN }, /maxBytes must be a number of bytes, not NaN/],
  [{ signal: true }, /signal must be an AbortSignal/],
  ['cpu', /options must be an object, not "cpu"/],
])('refuses the options %o', async (options, message) => {
  await expectRefusal(load(MIXED, options), 'INVALID_ARGUMENT', message);
});

test("refuses what is no file, and keeps Node's codes", async () => {
  const { folder, path } = scratch();
  await expectRefusal(load(42), 'INVALID_ARGUMENT', /expected a path.*not 42/);
  await expectRefusal(load(folder), 'INVALID_ARGUMENT', /this folder has no safetensors/);
  await expect(load(path)).rejects.toMatchObject({ code: 'ENOENT' });
  await expect(load(MIXED, { signal: AbortSignal.abort() })).rejects.toMatchObject({
    name: 'AbortError',
  });
});
