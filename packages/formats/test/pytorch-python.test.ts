import { execFileSync, spawnSync } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DTYPES, load, save, scope, type Tensor, writeStorage } from 'tensorferry';
import { expect, test } from 'vitest';
import { digests, noise, scratch } from './support.js';

const named = process.env.TENSORFERRY_PYTHON;
const python = named ?? 'python3';
const script = fileURLToPath(new URL('torch_peer.py', import.meta.url));

test('PyTorch reads what we write, and we read what it writes', { timeout: 120_000 }, ({
  skip,
}) => {
  // A Python that was asked for by name must work.
  const absent = !named && spawnSync(python, ['-c', 'import torch, numpy']).status !== 0;
  skip(absent, 'python3 lacks PyTorch or NumPy; set TENSORFERRY_PYTHON');

  return scope(async () => {
    const { folder, list } = scratch();
    const tensors = {
      ...Object.fromEntries(DTYPES.map((dtype) => [dtype, noise([3, 5], dtype)])),
      重み: noise([], 'float64'),
      empty: noise([2, 0], 'int32'),
      flipped: noise([4, 7], 'float16', { device: 'sim:1' }).flip(1).slice(0, 0, 4, 2),
    };
    const weight = noise([4, 6], 'bfloat16', { device: 'sim:0' });
    const tied = [
      weight,
      weight.view(weight.shape),
      weight.transpose(0, 1),
      weight.select(1, 2).unsqueeze(0).expand([2, 4]),
    ];
    const notes = [
      Object.freeze([0.5, -(2n ** 70n)]),
      new Map([[1, new Set(['\udc80'])]]),
      Uint8Array.of(200),
      null,
    ];
    await save(join(folder, 'ours.pt'), { tensors, tied, notes });

    const seen = JSON.parse(execFileSync(python, [script, folder], { encoding: 'utf8' }));
    const ours = digests(
      Object.entries({ tensors, tied }).flatMap(([group, members]) =>
        Object.entries(members).map(([name, member]): [string, Tensor] => [
          `${group}.${name}`,
          member,
        ]),
      ),
    );
    expect(seen).toEqual({
      ours,
      mapped: ours,
      damaged: null,
      notes: String.raw`[(0.5, -1180591620717411303424), {1: {'\udc80'}}, b'\xc8', None]`,
      storages: 1,
      state: expect.anything(),
    });
    using again = await load(join(folder, 'again.pt'));
    expect(digests(again.tensors)).toEqual(ours);

    const states = list().filter((name) => name.startsWith('state'));
    expect(states).toHaveLength(11);
    for (const name of states) {
      using state = await load(join(folder, name), { device: 'sim:0' });
      expect(digests(state.tensors), name).toEqual(seen.state);
      expect(state.value, name).toMatchObject({
        notes: {
          loss: 0.25,
          done: true,
          args: { lr: 0.5, path: 'a\udc80' },
          count: 2 ** 40,
          folder: '/runs/1',
          version: '2.1.0',
        },
      });
    }

    const fd = openSync(join(folder, 'our-frames'), 'w');
    await writeStorage(fd, noise([3, 5], 'float32').storage, { elementSize: 4 });
    await writeStorage(fd, noise([3, 5], 'int16').storage, { elementSize: 2, saveSize: false });
    await writeStorage(fd, tensors.empty.storage, { elementSize: 4 });
    closeSync(fd);
    expect(readFileSync(join(folder, 'our-frames'))).toEqual(readFileSync(join(folder, 'frames')));
  });
});
