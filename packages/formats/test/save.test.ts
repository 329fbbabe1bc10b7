import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DTYPES, dtypeWidth } from '@tensorferry/core';
import { empty, full, load, save, scope, tensor } from 'tensorferry';
import { describe, expect, test } from 'vitest';
import { allocated, DEVICES, digests, expectRefusal, noise, scratch } from './support.js';

async function digestsIn(path) {
  using model = await load(path);
  return digests(model.tensors);
}

function headerOf(path) {
  const bytes = readFileSync(path);
  const end = 8 + bytes.readUInt32LE();
  return { end, json: JSON.parse(bytes.toString('utf8', 8, end)), data: bytes.subarray(end) };
}

const lazy = (shape, dtype, read) => ({ shape, dtype, read });

describe.each(DEVICES)('from %s', (device) => {
  test('every dtype keeps its bits, and is aligned in the file', () =>
    scope(async () => {
      const { path } = scratch();
      const dtypes = DTYPES.filter((dtype) => dtype !== 'complex128');
      const tensors = new Map(dtypes.map((dtype) => [dtype, noise([3, 5], dtype, { device })]));
      await save(path, tensors);
      const loaded = await digestsIn(path);
      expect(loaded).toEqual(digests(tensors));
      expect(Object.keys(loaded)).toEqual(dtypes);
      const { end, json } = headerOf(path);
      for (const dtype of dtypes) {
        expect((end + json[dtype].data_offsets[0]) % dtypeWidth(dtype)).toBe(0);
      }
    }));

  test('any view is saved row-major, also at the size of many chunks', () =>
    scope(async () => {
      const { path } = scratch();
      const base = noise([4, 6, 5], 'int16', { device });
      const views = {
        base,
        tied: base,
        permuted: base.permute(2, 0, 1),
        stepped: base.slice(1, 1, 6, 2).flip(0),
        broadcast: base.narrow(1, 2, 1).expand([4, 3, 5]),
        scalar: base.select(0, 1).select(0, 2).select(0, 3),
        none: base.narrow(1, 0, 0),
        large: noise([1531, 1543], 'float64', { device }).transpose(0, 1),
      };
      await save(path, views);
      expect(await digestsIn(path)).toEqual(digests(Object.entries(views)));
    }));

  test('a view gives away no byte of its neighbours', async () => {
    const { path } = scratch();
    using secret = tensor(Uint8Array.of(9, 1, 9, 2, 9), { device });
    await save(path, { odd: secret.slice(0, 1, 5, 2) });
    expect([...headerOf(path).data]).toEqual([1, 2]);
  });

  test('the file has the tensors as they were at the call', async () => {
    const [{ path }, before] = [scratch(), allocated()];
    const [changed, disposed] = [1, 2].map((seed) => noise([2 ** 21], 'int64', { device, seed }));
    const tensors = new Map(Object.entries({ changed, disposed }));
    const expected = digests(tensors);
    const saving = save(path, tensors);
    tensors.clear();
    changed.fill(0);
    disposed.dispose();
    full([2 ** 21], 7, { device, dtype: 'int64' }).dispose();
    await saving;
    expect(await digestsIn(path)).toEqual(expected);
    changed.dispose();
    expect(allocated()).toEqual(before);
  });

  test('and it follows a write that is still under way', async () => {
    const { path } = scratch();
    using source = noise([2 ** 21], 'int32');
    using target = empty(source.shape, { dtype: 'int32', device });
    await Promise.all([target.copyFromAsync(source), save(path, { a: target })]);
    expect(await digestsIn(path)).toEqual(digests([['a', source]]));
  });

  test('lazy entries are read in turn, one at a time, and disposed', async () => {
    const { path } = scratch();
    using ready = tensor([1, 2], { device });
    const [before, seen, progress] = [allocated(), [], []];
    const make = (value, dtype) => {
      seen.push([value, allocated()]);
      return full([2], value, { device, dtype });
    };
    const entries = {
      first: lazy([2], 'int8', () => make(3, 'int8')),
      ready,
      second: lazy([2], 'float64', async () => make(4, 'float64')),
    };
    await save(path, entries, { onProgress: (...call) => progress.push(call) });
    expect(seen).toEqual([3, 4].map((value) => [value, before]));
    expect(allocated()).toEqual(before);
    expect(progress).toEqual(progress.toSorted((a, b) => a[0] - b[0]));
    expect(progress.at(-1)).toEqual([26, 26]);
    using model = await load(path);
    expect([...model.tensors.values()].flatMap((t) => t.toArray())).toEqual([3, 3, 1, 2, 4, 4]);
  });

  test('saving over the file just loaded works', async () => {
    const { path } = scratch();
    using original = noise([64, 64], 'float16');
    await save(path, { original });
    using model = await load(path, { device });
    await save(path, model.tensors, { metadata: model.metadata });
    expect(await digestsIn(path)).toEqual(digests([['original', original]]));
  });
});

test('metadata says format "pt" unless told otherwise', async () => {
  const { path } = scratch();
  await save(path, {}, { metadata: { step: '7' } });
  expect(headerOf(path).json).toEqual({ __metadata__: { format: 'pt', step: '7' } });
  await save(path, {}, { metadata: { format: 'np' } });
  expect(headerOf(path).json).toEqual({ __metadata__: { format: 'np' } });
});

test('any name survives, in order, and the extension may be upper case', async () => {
  const path = join(scratch().folder, `${'long'.repeat(60)}.SAFETENSORS`);
  const names = ['__proto__', '10', '2', '', 'a"\n\\', '重み😀'];
  using value = tensor([1]);
  await save(path, new Map(names.map((name) => [name, value])));
  using model = await load(path);
  expect([...model.tensors.keys()]).toEqual(names);
});

const disposed = () => {
  using gone = tensor([1]);
  return gone;
};
const one = () => tensor([1]);

test.each([
  ['a number', () => 1, 'INVALID_ARGUMENT', /a Map or a record/],
  ['a typed array', () => ({ a: new Float32Array(1) }), 'INVALID_ARGUMENT', /"a" .*Float32Array/],
  ['a name twice', () => ({ 'a.0': one(), a: [one()] }), 'INVALID_ARGUMENT', /the name "a.0"/],
  ['the reserved name', () => ({ __metadata__: one() }), 'INVALID_ARGUMENT', /reserves/],
  ['half a character', () => ({ '\ud83d': one() }), 'INVALID_ARGUMENT', /not valid Unicode/],
  ['complex128', () => ({ a: empty([1], { dtype: 'complex128' }) }), 'UNSUPPORTED', /complex128/],
  ['a 4-bit scalar', () => ({ a: noise([], 'float4_e2m1fn_x2') }), 'UNSUPPORTED', /unsqueeze/],
  ['a meta tensor', () => ({ a: empty([1], { device: 'meta' }) }), 'NO_DATA', /^save .*meta/],
  ['a disposed tensor', () => ({ a: disposed() }), 'DISPOSED', /^save /],
  ['a bad lazy shape', () => ({ a: lazy([-1], 'int8', one) }), 'INVALID_ARGUMENT', /a shape/],
  ['a bad lazy dtype', () => ({ a: lazy([1], 'f32', one) }), 'INVALID_ARGUMENT', /f32/],
  ['a read of nothing', () => ({ a: lazy([1], 'int8', () => 1) }), 'INVALID_ARGUMENT', /not 1/],
  ['a read of another shape', () => ({ a: lazy([], 'float32', one) }), 'SHAPE_MISMATCH', /\[1\]/],
  ['a read of another dtype', () => ({ a: lazy([1], 'int32', one) }), 'INVALID_ARGUMENT', /gave/],
])('refuses %s and leaves no file', (_, make, code, message) =>
  scope(async () => {
    const { path, list } = scratch();
    await expectRefusal(save(path, make()), code, message);
    expect(list()).toEqual([]);
  }),
);

test('refuses bad paths and options', async () => {
  const { folder, path, list } = scratch();
  await expectRefusal(save({}, path), 'INVALID_ARGUMENT', /^save: expected a path/);
  await expectRefusal(save(join(folder, 'a.gguf'), {}), 'UNSUPPORTED', /with \.safetensors/);
  await expectRefusal(save(join(folder, 'a'), {}), 'INVALID_ARGUMENT', /with \.safetensors/);
  await expectRefusal(save(path, {}, { metadata: { a: 1 } }), 'INVALID_ARGUMENT', /of strings/);
  const metadata = { a: 'x'.repeat(1e8) };
  await expectRefusal(save(path, {}, { metadata }), 'UNSUPPORTED', /limit is 100000000/);
  const lost = save(join(folder, 'missing/a.safetensors'), {});
  await expect(lost).rejects.toMatchObject({ code: 'ENOENT' });
  expect(list()).toEqual([]);
});
