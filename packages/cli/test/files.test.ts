import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { load, save, scope, tensor } from 'tensorferry';
import { expect, test } from 'vitest';
import { scratch } from '../../formats/test/support.js';
import { parseBytes } from '../src/text.js';
import { tensorferry } from './terminal.js';

const ODD_NAME = 'a\n\x1b[2J\x9b\u202eb';

async function sample() {
  const { folder, path } = scratch();
  await scope(() => {
    const tensors = { w: tensor([[1, 2.5]]), [ODD_NAME]: tensor(Int32Array.of(7)) };
    return save(path, tensors, { metadata: { note: 'x'.repeat(100) } });
  });
  return { folder, path };
}

async function summary(path) {
  using model = await load(path);
  return Array.from(model.tensors, ([name, value]) => [name, value.dtype, value.toArray()]);
}

test('inspect prints a table in which control characters are text', async () => {
  const { code, out, err } = await tensorferry('inspect', (await sample()).path);
  expect([code, err]).toEqual([0, '']);
  expect(out.split('\n')).toEqual([
    'METADATA  VALUE',
    'format    pt',
    `note      ${'x'.repeat(80)}… (100 characters)`,
    '',
    'TENSOR                         DTYPE    SHAPE   SIZE',
    'w                              float32  [1, 2]  8 B',
    'a\\u000a\\u001b[2J\\u009b\\u202eb  int32    [1]     4 B',
    '',
    'safetensors: 2 tensors, 12 B',
    '',
  ]);
});

test('inspect --json gives the exact names, and no control character either', async () => {
  const { out } = await tensorferry('inspect', '--json', (await sample()).folder);
  expect(out).toMatch(/^[ -~\n]+$/);
  expect(JSON.parse(out)).toEqual({
    format: 'safetensors',
    metadata: { format: 'pt', note: 'x'.repeat(100) },
    tensors: [
      { name: 'w', dtype: 'float32', shape: [1, 2], nbytes: 8 },
      { name: ODD_NAME, dtype: 'int32', shape: [1], nbytes: 4 },
    ],
  });
});

test('convert casts floats and shards, even in place', async () => {
  const { folder, path } = await sample();
  const flags = ['--dtype', 'bfloat16', '--max-shard-size', '4B'];
  expect(await tensorferry('convert', path, path, ...flags)).toEqual({ code: 0, out: '', err: '' });
  expect(readdirSync(folder)).toHaveLength(3);
  expect(await summary(folder)).toEqual([
    ['w', 'bfloat16', [[1, 2.5]]],
    [ODD_NAME, 'int32', [7]],
  ]);
  expect((await load(folder, { device: 'meta' })).metadata.note).toHaveLength(100);
});

test.each(['b.npz', 'b.pt'])('convert to %s says that the metadata stays behind', async (name) => {
  const { folder, path } = await sample();
  const { code, err } = await tensorferry('convert', path, join(folder, name));
  expect([code, err]).toEqual([0, expect.stringMatching(/^note: left out the metadata.*\n$/)]);
  expect(await summary(join(folder, name))).toEqual(await summary(path));
});

test('convert keeps a PyTorch tree and its ties, or says what flattening loses', async () => {
  const { folder, path } = scratch();
  const [from, to] = ['a.pt', 'b.pt'].map((name) => join(folder, name));
  using w = tensor([1, 2]);
  await save(from, { model: { embed: w, head: w.view([2]) }, epoch: 3 });
  expect((await tensorferry('convert', from, to, '--dtype', 'float16')).err).toBe('');
  using copy = await load(to);
  expect([copy.value.epoch, copy.tensors.get('model.head').dtype]).toEqual([3, 'float16']);
  expect(copy.tensors.get('model.head').storage).toBe(copy.tensors.get('model.embed').storage);
  expect((await tensorferry('convert', from, path)).err).toMatch(/values that are not tensors/);
  expect(await summary(path)).toEqual(await summary(from));
});

test.each([
  [['inspect'], 2, /missing required argument/],
  [['inspect', '@missing'], 1, /^error: ENOENT.*missing/],
  [['inspect', '@junk'], 1, /no tensor format starts with/],
  [['convert', '@a.safetensors', '@b.txt'], 2, /end the name with/],
  [['convert', '@a.safetensors', '@missing/b.npz'], 1, /ENOENT/],
  [['convert', '@a.safetensors', '@b.npz', '--dtype', 'bf16'], 2, /choices are .*bfloat16/],
  [['convert', '@a.safetensors', '@b.npz', '--dtype', 'bfloat16'], 1, /NumPy has no bfloat16/],
  [['convert', '@a.safetensors', '@b.npz', '--max-shard-size', 'big'], 2, /such as 5GB/],
  [['convert', '@a.safetensors', '@b.npz', '--max-bytes', '11'], 1, /raise --max-bytes/],
])('%j exits %d with advice, no stack and no file', async (args, exit, advice) => {
  const { folder } = await sample();
  writeFileSync(join(folder, 'junk'), 'not a tensor file');
  const { code, out, err } = await tensorferry(
    ...args.map((arg) => arg.replace('@', `${folder}/`)),
  );
  expect(err).toMatch(advice);
  expect(err).not.toMatch(/^\s+at /m);
  expect([code, out, readdirSync(folder).length]).toEqual([exit, '', 2]);
});

test('sizes are decimal unless they say otherwise', () => {
  const sizes = ['5GB', '1.5 gb', '2GiB', '500M', '1000'];
  expect(sizes.map(parseBytes)).toEqual([5e9, 1.5e9, 2 ** 31, 5e8, 1000]);
});
