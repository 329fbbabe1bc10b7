import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { load, open } from 'tensorferry';
import { describe, expect, test } from 'vitest';
import { allocated, DEVICES, digests, expectRefusal } from './support.js';

const corpus =
  process.env.TENSORFERRY_CORPUS ??
  fileURLToPath(new URL('../../../../shared/corpus', import.meta.url));
const listing = join(corpus, 'expected.json');

/** What our refusal must say, given the corpus's reason. */
function causeOf(reason: string): [code: string, message: RegExp] {
  const global = reason.match(/not weights: (\S+)/)?.[1];
  if (global?.startsWith('numpy')) return ['UNSUPPORTED', /numpy/i];
  if (global) return ['UNSUPPORTED', new RegExp(`${global}.*state.dict`)];
  if (/LFS/.test(reason)) return ['BAD_FILE', /Git LFS pointer.*git lfs pull/];
  return ['UNSUPPORTED', new RegExp(reason.replace(/ \(.*/, ''))];
}

if (existsSync(listing)) {
  const expected = JSON.parse(readFileSync(listing, 'utf8'));
  const names = Object.keys(expected);
  const readable = names.filter((name) => !expected[name].refuse);

  describe.each(DEVICES)('on %s', (device) => {
    test.each(readable)('%s has its hashes', async (name) => {
      using model = await load(join(corpus, name), { device });
      expect(digests(model.tensors)).toEqual(expected[name].tensors);
      for (const tensor of model.tensors.values()) expect(String(tensor.device)).toBe(device);
    });

    test.each(readable)('%s has them when read one by one', async (name) => {
      using file = await open(join(corpus, name));
      const reads = [...file.entries.keys()].map(async (key) => [
        key,
        await file.read(key, { device }),
      ]);
      expect(digests(await Promise.all(reads))).toEqual(expected[name].tensors);
    });

    test.each(names.filter((name) => expected[name].refuse))('%s is refused', async (name) => {
      const before = allocated();
      await expectRefusal(load(join(corpus, name), { device }), ...causeOf(expected[name].refuse));
      expect(allocated()).toEqual(before);
    });
  });

  test.each(readable)('%s has them from its bytes, or its folder', async (name) => {
    const path = join(corpus, name);
    using model = await load(name.endsWith('.json') ? dirname(path) : readFileSync(path));
    expect(digests(model.tensors)).toEqual(expected[name].tensors);
  });
} else {
  test('the corpus loads', ({ skip }) => skip(`no corpus at ${corpus}; set TENSORFERRY_CORPUS`));
}
