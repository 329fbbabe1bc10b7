import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { DTYPES, empty, load, open, save, scope, type Tensor, tensor } from 'tensorferry';
import { expect, test } from 'vitest';
import { bytesSource } from '../src/source.js';
import { readMember } from '../src/zip/member.js';
import { readZip } from '../src/zip/read.js';
import { archive, dict, int, list, tuple } from './pickles.js';
import { allocated, DEVICES, digests, expectRefusal, noise, scratch, sha256 } from './support.js';

const destination = () => join(scratch().folder, 'a.pt');

/** Bytes from 0xa0 up, which are easy to look for in a file. */
const marked = (device = 'cpu') =>
  tensor(
    Uint8Array.from({ length: 48 }, (_, index) => 0xa0 + index),
    { shape: [6, 8], device },
  );

test.each(DEVICES)('every dtype goes from %s and back', (device) =>
  scope(async () => {
    const path = destination();
    const tensors = new Map(
      DTYPES.map((dtype) => [String(dtype), noise([3, 5], dtype, { device })]),
    )
      .set('scalar', noise([], 'float64', { device }))
      .set('empty', noise([2, 0], 'int32', { device }));
    await save(path, tensors);
    using model = await load(path, { device });
    expect(digests(model.tensors)).toEqual(digests(tensors));
  }),
);

test('a tree keeps its values, its tuples and what it shares', async () => {
  const path = destination();
  const shared = [1.5, -0, NaN, 2 ** 40, -(2 ** 31), 255, 256, -(2n ** 70n), 2n ** 63n, 1e300];
  const tree = {
    shared,
    again: shared,
    betas: Object.freeze([0.9, null, true, '重み\udc80🚀\ufffd\ud800']),
    state: new Map<unknown, unknown>([
      [0, new Set(['a', 1])],
      [[1, 2], Uint8Array.of(0, 200)],
    ]),
    ['__proto__']: {},
  };
  await save(path, tree);
  using model = await load(path);
  const value = model.value as typeof tree;
  expect(value).toStrictEqual(tree);
  expect(value.again).toBe(value.shared);
  expect([Object.isFrozen(value.betas), Object.isFrozen(value.shared)]).toEqual([true, false]);
});

test.each([load, open])('a float that is whole stays a float after %o', async (read) => {
  const path = destination();
  const two = 'G\x40\0\0\0\0\0\0\0';
  const tree = dict({ lr: two, epoch: int(2), groups: list(int(2), tuple(int(2), two)) });
  using model = await read(archive(tree, []));
  expect(model.value).toEqual({ lr: 2, epoch: 2, groups: [2, [2, 2]] });
  await save(path, model.value);
  const numbers = readFileSync(path, 'latin1').replaceAll(two, '<2.0>').replaceAll('K\x02', '<2>');
  expect(numbers.match(/<2(\.0)?>/g)).toEqual(['<2.0>', '<2>', '<2>', '<2>', '<2.0>']);
});

test.each([
  [load, /result of load; pass its \.tensors, or its \.value/],
  [open, /result of open; pass its \.entries, or its \.value/],
])('saving the whole result of %o says what to pass', async (read, advice) => {
  using model = await read(archive(list(), []));
  await expectRefusal(save(destination(), model), 'INVALID_ARGUMENT', advice);
});

test('thousands of tensors come back in order, under one count of progress', async () => {
  const path = destination();
  const values = Array.from({ length: 5000 }, (_, index) => index);
  await scope(() =>
    save(
      path,
      values.map((value) => tensor([value])),
    ),
  );
  let progress = [0, 0];
  using model = await load(path, { onProgress: (...counts) => (progress = counts) });
  expect(Array.from(model.tensors.values(), (one) => one.item())).toEqual(values);
  expect(progress).toEqual([20_000, 20_000]);
});

test.each(DEVICES)('tied tensors from %s stay tied, and are written once', (device) =>
  scope(async () => {
    const path = destination();
    const [weight, other] = [marked(device), noise([4, 6], 'float32', { device })];
    const columns = other.narrow(1, 1, 2);
    await save(path, [
      weight,
      weight.view(weight.shape),
      weight.transpose(0, 1),
      weight.select(1, 2),
      columns,
      columns.transpose(0, 1),
    ]);
    expect(readFileSync(path, 'latin1').split('\xa0\xa1\xa2')).toHaveLength(2);
    using model = await load(path);
    const loaded = model.value as Tensor[];
    const storages = loaded.map(({ storage }) => storage);
    expect(storages.map((storage) => storages.indexOf(storage))).toEqual([0, 0, 0, 0, 4, 4]);
    expect([loaded[2].strides, loaded[4].storage.nbytes]).toEqual([[1, 8], 32]);
  }),
);

test('any views come back equal, and the file holds only what they see', async () => {
  const path = destination();
  const pick = fc.nat(7);
  const step = fc.tuple(fc.nat(5), pick, pick, pick);
  const apply = (view: Tensor, [kind, dim, a, b]: number[]) =>
    [
      () => view.slice(dim % 2, a % 4, 8 - (b % 3)),
      () => view.slice(dim % 2, a % 2, undefined, 2),
      () => view.slice(dim % 2, a % 3, (a % 3) + 1),
      () => view.transpose(0, 1),
      () => view.flip(dim % 2),
      () => view.expand(view.shape.map((size) => (size === 1 ? 3 : size))),
    ][kind]();
  using base = marked('sim:0');
  const seenBy = (views: Tensor[]) => new Set(views.flatMap((view) => [...view.toBytes()]));
  const property = fc.asyncProperty(
    fc.array(fc.array(step, { maxLength: 3 }), { maxLength: 4 }),
    async (recipes) => {
      const views = recipes.map((steps) => steps.reduce(apply, base));
      await save(path, views);
      using model = await load(path);
      const loaded = model.value as Tensor[];
      expect(loaded.map((view) => view.toArray())).toEqual(views.map((view) => view.toArray()));
      const source = bytesSource(readFileSync(path));
      const members = [...(await readZip(source)).values()].filter(({ name }) =>
        name.includes('/data/'),
      );
      const written = await Promise.all(
        members.map((member) => readMember(source, member, Infinity)),
      );
      expect(new Set(Buffer.concat(written))).toEqual(seenBy(views));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('lazy entries are read once each, in turn, and disposed', async () => {
  const path = destination();
  const before = allocated();
  const reads: number[] = [];
  const lazy = (value: number) => ({
    shape: [1],
    dtype: 'float32' as const,
    read: async () => tensor([reads.push(value) * value], { device: 'sim:1' }),
  });
  const twice = lazy(10);
  await save(path, { a: twice, nested: [lazy(20), twice] });
  expect([reads, allocated()]).toEqual([[10, 20], before]);
  using model = await load(path);
  expect(Array.from(model.tensors.values(), (loaded) => loaded.item())).toEqual([10, 40, 10]);
});

test('saves over the file just loaded, and equal trees make equal files', async () => {
  const path = destination();
  using weight = marked();
  await save(path, { weight, tied: weight.transpose(0, 1), epoch: 3 });
  const first = readFileSync(path);
  using model = await load(path);
  await save(path, model.value as object);
  expect(readFileSync(path)).toEqual(first);
});

test('the file holds the tensors as they were at the call', async () => {
  const path = destination();
  using weight = tensor([1, 2]);
  const saving = save(path, { weight });
  weight.fill(0);
  await saving;
  using model = await load(path);
  expect(model.tensors.get('weight')?.toArray()).toEqual([1, 2]);
});

test.each([
  [{ a: [new Date()] }, {}, 'INVALID_ARGUMENT', /"a\.0" is an object of class Date/],
  [{ a: () => 1 }, {}, 'INVALID_ARGUMENT', /"a" is a function/],
  [{ a: new Map([[{}, 1]]) }, {}, 'INVALID_ARGUMENT', /in a key/],
  [{ a: empty([2], { device: 'meta' }) }, {}, 'NO_DATA', /cannot copy out/],
  [{}, { metadata: { a: 'b' } }, 'UNSUPPORTED', /metadata/],
])('refusal %# leaves the old file', async (tree, options, code, message) => {
  const { folder, list } = scratch();
  const path = join(folder, 'a.pt');
  writeFileSync(path, 'old');
  await expectRefusal(save(path, tree, options), code, message);
  expect([list(), readFileSync(path, 'utf8')]).toEqual([['a.pt'], 'old']);
});

test('an aborted save leaves the old file, and an aborted load frees what it took', async () => {
  const { folder, list } = scratch();
  const path = join(folder, 'a.pt');
  using large = empty([2 ** 23], { device: 'sim:0' }).fill(1);
  await save(path, { large });
  const [old, before] = [sha256(readFileSync(path)), allocated()];
  for (const call of [(o: object) => save(path, [large], o), (o: object) => load(path, o)]) {
    const stop = new AbortController();
    const options = { signal: stop.signal, onProgress: () => stop.abort(new Error('enough')) };
    await expect(call(options)).rejects.toThrow('enough');
  }
  expect([list(), sha256(readFileSync(path)), allocated()]).toEqual([['a.pt'], old, before]);
});
