import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DTYPES } from '@tensorferry/core';
import { load, open, save, scope } from 'tensorferry';
import { expect, test } from 'vitest';
import { digests, noise, scratch } from './support.js';

const named = process.env.TENSORFERRY_PYTHON;
const python = named ?? 'python3';
const script = fileURLToPath(new URL('rewrite.py', import.meta.url));

test('the real safetensors reads what we write, and we read what it writes', ({ skip }) => {
  // A Python that was asked for by name must work.
  const absent = !named && spawnSync(python, ['-c', 'import safetensors.torch']).status !== 0;
  skip(absent, 'python3 lacks PyTorch or safetensors; set TENSORFERRY_PYTHON');

  return scope(async () => {
    const { folder, path } = scratch();
    // The fnuz floats came with safetensors 0.8, and are left out for the sake of older ones.
    const dtypes = DTYPES.filter((dtype) => !/complex128|fnuz/.test(dtype));
    const tensors = new Map(dtypes.map((dtype) => [dtype, noise([3, 5], dtype)]))
      .set('transposed 重み', noise([4, 7], 'bfloat16', { device: 'sim:1' }).transpose(0, 1))
      .set('__proto__', noise([], 'float64'))
      .set('empty', noise([2, 0], 'int32'));
    await save(path, tensors, { metadata: { note: 'é"\n' } });

    const copy = join(folder, 'copy.safetensors');
    const seen = JSON.parse(execFileSync(python, [script, path, copy], { encoding: 'utf8' }));
    const expected = { metadata: { format: 'pt', note: 'é"\n' }, tensors: digests(tensors) };
    expect(seen).toEqual(expected);
    using model = await load(copy);
    expect({ metadata: model.metadata, tensors: digests(model.tensors) }).toEqual(expected);
  });
});

test('the real NumPy reads what we write, and we read its big-endian, deflated columns', ({
  skip,
}) => {
  const absent = !named && spawnSync(python, ['-c', 'import numpy']).status !== 0;
  skip(absent, 'python3 lacks NumPy; set TENSORFERRY_PYTHON');

  return scope(async () => {
    const { folder } = scratch();
    const paths = ['a.npy', 'a.npz', 'copy.npz'].map((name) => join(folder, name));
    const dtypes = DTYPES.filter((dtype) => !/bfloat|_e\d/.test(dtype));
    const tensors = new Map(dtypes.map((dtype) => [dtype, noise([3, 5], dtype)]))
      .set('layer/重み', noise([4, 7, 2], 'float16', { device: 'sim:1' }).transpose(0, 1))
      .set('scalar', noise([], 'float64'))
      .set('empty', noise([2, 0], 'int32'));
    const single = noise([9 * 2 ** 20], 'int32');
    await save(paths[0], single);
    // An entry this large is written in pieces, whose checksums NumPy then checks.
    using file = await open(paths[0]);
    await save(paths[1], new Map(tensors).set('pieces', file.value));
    await save(paths[0], tensors.get('int16'));

    const rewrite = fileURLToPath(new URL('rewrite_numpy.py', import.meta.url));
    const seen = JSON.parse(execFileSync(python, [rewrite, ...paths], { encoding: 'utf8' }));
    const expected = digests(tensors.set('pieces', single).set('single', tensors.get('int16')));
    expect(seen).toEqual(expected);
    using copy = await load(paths[2]);
    expect(digests(copy.tensors)).toEqual(expected);
  });
});
