import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { load } from 'tensorferry';
import { describe, expect, test } from 'vitest';
import { DEVICES, digests, expectRefusal } from './support.js';

const corpus =
  process.env.TENSORFERRY_CORPUS ??
  fileURLToPath(new URL('../../../../shared/corpus', import.meta.url));
const listing = join(corpus, 'expected.json');

/** The safetensors files that make up one of the corpus's entries. */
function filesOf(name: string): string[] {
  const path = join(corpus, name);
  if (!name.endsWith('.index.json')) return [path];
  const shards = Object.values(JSON.parse(readFileSync(path, 'utf8')).weight_map);
  return [...new Set(shards)].map((shard) => join(dirname(path), shard));
}

if (existsSync(listing)) {
  const expected = JSON.parse(readFileSync(listing, 'utf8'));
  const isSafetensors = (name: string) => /\.safetensors(\.index\.json)?$/i.test(name);

  describe.each(DEVICES)('on %s', (device) => {
    test.each(Object.keys(expected).filter(isSafetensors))('%s has its hashes', async (name) => {
      const found = {};
      for (const file of filesOf(name)) {
        using model = await load(file, { device });
        Object.assign(found, digests(model.tensors));
      }
      expect(found).toEqual(expected[name].tensors);
    });
  });

  const others = Object.keys(expected).filter((name) => !isSafetensors(name));
  test.each(others)('%s is refused for what it is', async (name) => {
    const causes = { npy: /\.npy file/, npz: /\.npz file/, gguf: /GGUF/ };
    const [code, cause] = /lfs/i.test(expected[name].refuse ?? '')
      ? ['BAD_FILE', /git lfs pull/]
      : ['UNSUPPORTED', causes[name.split('.').at(-1)] ?? /PyTorch/];
    await expectRefusal(load(join(corpus, name)), code, cause);
  });
} else {
  test('the corpus loads', ({ skip }) => skip(`no corpus at ${corpus}; set TENSORFERRY_CORPUS`));
}
