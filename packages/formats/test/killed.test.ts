import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { load, save, tensor } from 'tensorferry';
import { beforeAll, describe, expect, test } from 'vitest';
import { bundle } from '../../../scripts/bundle.mjs';
import { scratch } from './support.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
let program: string;

// Plain Node cannot run the TypeScript source.
beforeAll(async () => {
  const folder = mkdtempSync(join(tmpdir(), 'tensorferry-'));
  await bundle({ input: here('saver.ts'), dir: join(folder, 'dist') });
  symlinkSync(here('../../backend-cpu/build'), join(folder, 'build'));
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  program = join(folder, 'dist/saver.js');
  return () => rmSync(folder, { recursive: true });
});

function runSaver(job: object, limit = 'unlimited') {
  const command = [process.execPath, program, JSON.stringify(job)];
  return spawnSync('sh', ['-c', `ulimit -f ${limit}; exec "$@"`, 'sh', ...command], {
    encoding: 'utf8',
  });
}

const SHARDED = { maxShardBytes: 1 };

describe.each([
  ['safetensors', 'a.safetensors', {}, {}],
  ['PyTorch', 'a.pt', {}, {}],
  ['.npy', 'a.npy', {}, {}],
  ['.npz', 'a.npz', {}, {}],
  ['shards over shards', 'a.safetensors', SHARDED, SHARDED],
  ['shards over a whole file', 'a.safetensors', {}, SHARDED],
  ['a whole file over shards', 'a.safetensors', SHARDED, { maxShardBytes: 1e9 }],
])('%s', (_, name, oldOptions, options) => {
  const count = name === 'a.npy' ? 1 : 3;
  const [OLD, NEW] = ['1', '2,2'].map((values) => Array(count).fill(values).join());

  async function occupied() {
    const { folder, list } = scratch();
    const path = join(folder, name);
    using one = tensor([1]);
    await save(path, Array(count).fill(one), oldOptions);
    const values = async () => {
      using model = await load(folder);
      return Array.from(model.tensors.values(), (value) => value.toArray()).join();
    };
    return { path, list, values };
  }

  test('killed at any step, a save leaves the old checkpoint or the new one', async () => {
    const found = [];
    for (let killAt = 0, killed = true; killed; killAt++) {
      const { path, values } = await occupied();
      const { signal, stdout, stderr } = runSaver({ path, options, length: 2, killAt });
      expect(stdout + stderr).toBe('');
      killed = signal === 'SIGKILL';
      found.push(await values());
    }
    expect(found.slice(0, 2)).toEqual([OLD, OLD]);
    expect([...new Set(found)]).toEqual([OLD, NEW]);
  });

  test('out of room, it leaves the old checkpoint and nothing else', async () => {
    const { path, list, values } = await occupied();
    const before = list();
    const { stdout, status } = runSaver({ path, options, length: 2 ** 22 }, '2048');
    expect([stdout, status]).toEqual(['EFBIG\n', 0]);
    expect([await values(), list()]).toEqual([OLD, before]);
  });
});
