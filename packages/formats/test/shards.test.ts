import * as fs from 'node:fs';
import { join } from 'node:path';
import { load, open, save, scope, tensor } from 'tensorferry';
import { describe, expect, test } from 'vitest';
import { readIndex } from '../src/shards/index-file.js';
import { bytesSource } from '../src/source.js';
import { fuzz } from './fuzz.js';
import { allocated, DEVICES, digests, expectRefusal, noise, scratch } from './support.js';

const INDEX = 'model.safetensors.index.json';
const shardNames = (count, stem = 'model') =>
  Array.from({ length: count }, (_, at) => `${stem}-0000${at + 1}-of-0000${count}.safetensors`);

/** Three tensors of 4 bytes. */
const filled = (value) => ({ a: tensor([value]), b: tensor([value]), c: tensor([value]) });

function modelFolder() {
  const { folder, list } = scratch();
  const at = (name) => join(folder, name);
  return {
    folder,
    list,
    at,
    put: (value, options, name = 'model.safetensors') =>
      scope(() => save(at(name), filled(value), options)),
    writeIndex: (weights) => fs.writeFileSync(at(INDEX), JSON.stringify({ weight_map: weights })),
  };
}

async function valuesIn(path, options = {}) {
  using model = await load(path, options);
  return Array.from(model.tensors.values(), (value) => value.item());
}

describe('saving', () => {
  test("a fresh folder gets Hugging Face's names, and loads by any of its paths", async () => {
    const { folder, list, at, put } = modelFolder();
    await put(1, { maxShardBytes: 8, metadata: { step: '7' } });
    const [first, second] = shardNames(2);
    expect(list()).toEqual([first, second, INDEX]);
    expect(JSON.parse(fs.readFileSync(at(INDEX), 'utf8'))).toEqual({
      metadata: { total_size: 12 },
      weight_map: { a: first, b: first, c: second },
    });
    for (const path of [folder, at(INDEX), at('model.safetensors')]) {
      expect(await valuesIn(path)).toEqual([1, 1, 1]);
    }
    using file = await open(folder);
    expect(file.metadata).toEqual({ format: 'pt', step: '7' });
  });

  test.each(DEVICES)('every shard has the tensors on %s as they were at the call', (device) =>
    scope(async () => {
      const { at } = modelFolder();
      const names = ['10', '__proto__', '2', 'z'];
      const tensors = new Map(
        names.map((name, seed) => [name, noise([2 ** 20], 'int64', { device, seed })]),
      );
      const [expected, progress] = [digests(tensors), []];
      const onProgress = (...call) => progress.push(call);
      const saving = save(at('model.safetensors'), tensors, { maxShardBytes: 1, onProgress });
      for (const value of tensors.values()) value.fill(0).dispose();
      await saving;
      using model = await load(at(INDEX), { device, onProgress });
      expect([...model.tensors.keys()]).toEqual(names);
      expect(digests(model.tensors)).toEqual(expected);
      expect(progress.filter(([done, total]) => done === total)).toEqual(
        Array(2).fill([2 ** 25, 2 ** 25]),
      );
    }),
  );

  test('each save takes free names, keeps the mode, and removes what it replaces', async () => {
    const { folder, list, at, put } = modelFolder();
    await put(0);
    fs.chmodSync(at('model.safetensors'), 0o640);
    const steps = [
      [4, [...shardNames(3), INDEX]],
      [4, [...shardNames(3, 'model-v2'), INDEX]],
      [4, [...shardNames(3), INDEX]],
      [8, [...shardNames(2), INDEX]],
      [12, ['model.safetensors']],
    ];
    for (const [value, [maxShardBytes, names]] of steps.entries()) {
      await put(value, { maxShardBytes });
      expect(list()).toEqual(names);
      expect(await valuesIn(folder)).toEqual([value, value, value]);
      for (const name of names) expect(fs.statSync(at(name)).mode & 0o777).toBe(0o640);
    }
  });

  test('the index that is open can be saved over, but not from under a whole file', async () => {
    const { list, at, put } = modelFolder();
    await put(1, { maxShardBytes: 4 });
    using file = await open(at(INDEX));
    await save(at(INDEX), file.entries);
    expect(list()).toEqual([...shardNames(1), INDEX]);
    await put(2);
    await expectRefusal(put(3, {}, INDEX), 'INVALID_ARGUMENT', /would hide this index/);
    expect(await valuesIn(at(INDEX))).toEqual([1, 1, 1]);
  });

  test('of several saves at once, the last wins and the rest leave nothing', async () => {
    const { folder, list, put } = modelFolder();
    await Promise.all([1, 2, 3].map((value) => put(value, { maxShardBytes: 8 })));
    expect(await valuesIn(folder)).toEqual([3, 3, 3]);
    expect(list()).toHaveLength(3);
  });

  test('an abort or a failure in one shard leaves the old ones', async () => {
    const { folder, list, at, put } = modelFolder();
    await put(1, { maxShardBytes: 4 });
    const [before, stop] = [list(), new AbortController()];
    const options = { maxShardBytes: 4, signal: stop.signal, onProgress: () => stop.abort('why') };
    await expect(put(2, options)).rejects.toBe('why');
    using large = noise([2 ** 22], 'int64', { device: 'sim:0' });
    using meta = large.to('meta');
    const failing = save(at('model.safetensors'), { large, meta }, { maxShardBytes: 4 });
    await expectRefusal(failing, 'NO_DATA', /meta/);
    expect(list()).toEqual(before);
    expect(await valuesIn(folder)).toEqual([1, 1, 1]);
  });

  test("only its own shards go, whatever the old index lists, and no one else's is overwritten", async () => {
    const { list, at, put, writeIndex } = modelFolder();
    const others = ['config.json', ...shardNames(1, 'other'), ...shardNames(2)];
    for (const name of [...others, ...shardNames(1)]) fs.writeFileSync(at(name), 'mine');
    writeIndex({ a: others[0], b: others[1], c: shardNames(1)[0] });
    await put(1, { maxShardBytes: 8 });
    expect(list()).toEqual([...others, ...shardNames(2, 'model-v2'), INDEX].sort());
    for (const name of others) expect(fs.readFileSync(at(name), 'utf8')).toBe('mine');
  });

  test("a cache's links load, and a save replaces them but not what they lead to", async () => {
    const [blobs, snapshot] = [modelFolder(), modelFolder()];
    await blobs.put(1, { maxShardBytes: 8 });
    const names = blobs.list();
    for (const [id, name] of names.entries()) {
      fs.renameSync(blobs.at(name), blobs.at(`${id}`));
      fs.symlinkSync(blobs.at(`${id}`), snapshot.at(name));
    }
    const contents = () => blobs.list().map((name) => fs.readFileSync(blobs.at(name)));
    const before = contents();
    expect(await valuesIn(snapshot.folder)).toEqual([1, 1, 1]);
    await snapshot.put(2, { maxShardBytes: 8 });
    expect(await valuesIn(snapshot.folder)).toEqual([2, 2, 2]);
    expect(snapshot.list()).toEqual([...shardNames(2, 'model-v2'), INDEX]);
    expect(contents()).toEqual(before);
  });
});

describe('an index', () => {
  test('decides which tensors load, and may be saved by any editor', async () => {
    const { folder, at, put } = modelFolder();
    fs.mkdirSync(at('inner'));
    await put(1, {}, 'inner/x.safetensors');
    await put(2, {}, 'y.safetensors');
    const weights = '"c": "./y.safetensors",\r\n\t"a": "inner/x.safetensors"';
    fs.writeFileSync(at(INDEX), `\ufeff\r\n{ "weight_map": {${weights}}, "note": [1] }\r\n`);
    expect(await valuesIn(folder)).toEqual([2, 1]);
  });

  test.each([
    [{ a: '../x.safetensors' }, /not a file inside the index's folder/],
    [{ a: 'b/../../x.safetensors' }, /not a file inside/],
    [{ a: '/x.safetensors' }, /not a file inside/],
    [{ a: 'x\0' }, /not a file inside/],
    [{ a: '\x1b[2J' }, /"\\u001b\[2J" is not a file inside/],
    [{ a: 1 }, /"1" for "a", not a file name/],
    [{ a: 'x.safetensors', d: 'x.safetensors' }, /tensor "d" in "x.safetensors", which lacks it/],
    [{ a: 'x.safetensors', b: 'pointer' }, /shard "pointer": .*git lfs pull/],
    [{ a: INDEX }, /this is JSON, not a tensor file/],
    [undefined, /no "weight_map"/],
  ])('with the map %j is refused', async (weights, message) => {
    const { at, put, writeIndex } = modelFolder();
    await put(1, {}, 'x.safetensors');
    fs.writeFileSync(at('pointer'), 'version https://git-lfs.github.com/spec/v1\n');
    writeIndex(weights);
    const before = [allocated(), fs.readdirSync('/dev/fd').length];
    await expectRefusal(load(at(INDEX)), 'BAD_FILE', message);
    expect([allocated(), fs.readdirSync('/dev/fd').length]).toEqual(before);
  });

  test('with a comma left by a deleted line says so', async () => {
    const { at } = modelFolder();
    fs.writeFileSync(at(INDEX), '{"weight_map": {"a": "x.safetensors",\n}}');
    await expectRefusal(load(at(INDEX)), 'BAD_FILE', /weight_map has a comma after its last/);
  });

  test('needs its path and all its shards', async () => {
    const { at, writeIndex } = modelFolder();
    writeIndex({ a: 'gone.safetensors' });
    await expect(load(at(INDEX))).rejects.toMatchObject({
      code: 'ENOENT',
      message: expect.stringMatching(/gone/),
    });
    await expectRefusal(load(fs.readFileSync(at(INDEX))), 'UNSUPPORTED', /pass its path/);
  });
});

describe('a folder', () => {
  test('gives safetensors first, and PyTorch shards when asked', async () => {
    const { folder, at, put } = modelFolder();
    await put(1, {}, 'training_args.bin');
    await put(2, {}, 'pytorch_model-00001-of-00002.bin');
    await put(3, {}, 'pytorch_model-00002-of-00002.bin');
    await expectRefusal(load(folder), 'INVALID_ARGUMENT', /shards but no index/);
    const weight_map = {
      a: 'pytorch_model-00001-of-00002.bin',
      b: 'pytorch_model-00002-of-00002.bin',
    };
    fs.writeFileSync(at('pytorch_model.bin.index.json'), JSON.stringify({ weight_map }));
    await put(4, {}, 'consolidated.safetensors');
    await put(5, { maxShardBytes: 4 });
    expect(await valuesIn(folder)).toEqual([5, 5, 5]);
    expect(await valuesIn(folder, { format: 'pytorch' })).toEqual([2, 3]);
  });

  test('gives the shards of a variant, when it has nothing else', async () => {
    const { folder, at, put } = modelFolder();
    await put(1, { maxShardBytes: 4 }, 'model.fp16.safetensors');
    fs.renameSync(at('model.fp16.safetensors.index.json'), at('model.safetensors.index.fp16.json'));
    expect(await valuesIn(folder)).toEqual([1, 1, 1]);
    await put(2, {});
    expect(await valuesIn(folder)).toEqual([2, 2, 2]);
  });

  test('gives its only model whatever the name, and does not guess between two', async () => {
    const { folder, put } = modelFolder();
    await put(1, {}, 'adapter_model.safetensors');
    expect(await valuesIn(folder)).toEqual([1, 1, 1]);
    await put(2, {}, 'other.safetensors');
    await expectRefusal(load(folder), 'INVALID_ARGUMENT', /"adapter_model.safetensors", "other/);
  });
});

fuzz(
  'the index',
  [
    Buffer.from(
      '{"metadata": {"total_size": 8},\n"weight_map": {"a.0": "m-1.st", "\\u00e9": "d/m.st"}}',
    ),
  ],
  (bytes) => readIndex(bytesSource(bytes)),
);
