import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { load, save, scope, tensor } from 'tensorferry';
import { describe, expect, test } from 'vitest';
import { joinCrcs } from '../src/crc.js';
import { fuzz } from './fuzz.js';
import { deflatedZip, dict, npy } from './numpy-files.js';
import { allocated, DEVICES, digests, expectRefusal, noise, scratch } from './support.js';

const SIX = Int16Array.of(1, 2, 3, 4, 5, 6);
const ROWS = [
  [1, 2, 3],
  [4, 5, 6],
];
const PLAIN = npy(dict('<i2', '(2, 3)'), SIX);
const FORTRAN_BIG = npy(
  dict('>i2', '(2, 3)', 'True'),
  Buffer.from(Int16Array.of(1, 4, 2, 5, 3, 6).buffer).swap16(),
  2,
);
const ZIPPED = deflatedZip({
  'layer/w.npy': FORTRAN_BIG,
  'notes.txt': PLAIN,
  '__proto__.npy': PLAIN,
});

describe.each(DEVICES)('on %s', (device) => {
  test.each([
    ['a plain array', PLAIN],
    ['big-endian columns', FORTRAN_BIG],
    ["Python 2's spelling", npy(`{u'shape':(2L,3L),"fortran_order":False,'descr':u'=i2'}`, SIX)],
    ['a long header', npy(dict('<i2', '(2, 3)').padEnd(5000), SIX, 3)],
  ])('%s is the value', async (_, bytes) => {
    using file = await load(bytes, { device });
    expect(file.value.toArray()).toEqual(ROWS);
    expect([...file.tensors]).toEqual([['tensor', file.value]]);
  });

  test('a deflated .npz loads, with a cast', async () => {
    using file = await load(ZIPPED, { device, dtype: () => 'float32' });
    expect(Array.from(file.tensors, ([name, array]) => [name, array.toArray()])).toEqual([
      ['layer/w', ROWS],
      ['__proto__', ROWS],
    ]);
  });

  test.each(['a.npy', 'a.npz'])('%s has the tensor as it was at the call', async (name) => {
    const path = join(scratch().folder, name);
    using array = noise([700, 900], 'complex128', { device });
    const expected = digests([['tensor', array.transpose(0, 1)]]);
    const saving = save(path, array.transpose(0, 1));
    array.fill(0);
    await saving;
    using file = await load(path);
    expect(digests(file.tensors)).toEqual(expected);
  });
});

test('a tree is flattened, a long first name is still known, and so is an empty .npz', async () => {
  const path = join(scratch().folder, 'a.npz');
  using one = tensor([1]);
  const long = 'x'.repeat(2000);
  await save(path, { [long]: [one, { b: one }] }, { metadata: { format: 'pt' } });
  using file = await load(path, { format: 'npz' });
  expect([...file.tensors.keys()]).toEqual([`${long}.0`, `${long}.1.b`]);
  await save(path, {});
  expect((await load(path, { format: 'npz' })).tensors.size).toBe(0);
});

test.each([
  ['a.npy', () => noise([1], 'bfloat16'), {}, 'UNSUPPORTED', /NumPy has no bfloat16/],
  ['a.npz', () => ({ a: noise([1], 'float8_e5m2') }), {}, 'UNSUPPORTED', /float8_e5m2.*"a"/],
  ['a.npy', () => [tensor([1]), tensor([2])], {}, 'INVALID_ARGUMENT', /one tensor, not 2/],
  ['a.npz', () => ({ step: 7 }), {}, 'INVALID_ARGUMENT', /"step" must be a tensor/],
  ['a.npz', () => ({}), { metadata: { a: 'b' } }, 'UNSUPPORTED', /has no metadata/],
  ['a.npz', () => ({}), { maxShardBytes: 1 }, 'UNSUPPORTED', /only safetensors/],
])('%s refuses what it cannot hold (%#)', (name, make, options, code, message) =>
  scope(async () => {
    const { folder, list } = scratch();
    await expectRefusal(save(join(folder, name), make(), options), code, message);
    expect(list()).toEqual([]);
  }),
);

test.each([
  [npy(dict('|O', '(1,)')), 'UNSUPPORTED', /object array/],
  [npy(dict('<U3', '(1,)')), 'UNSUPPORTED', /string dtype/],
  [npy(dict('<V2', '(1,)')), 'UNSUPPORTED', /bfloat16/],
  [npy(dict('<f16', '(1,)')), 'UNSUPPORTED', /"<f16" is no tensor dtype/],
  [npy("{'descr': [('a', '<f4')], 'fortran_order': False}"), 'UNSUPPORTED', /structured/],
  [npy(dict('<i2', '(6,)'), SIX, 4), 'UNSUPPORTED', /version 4/],
  [npy(dict('<i2', '(-6,)'), SIX), 'BAD_FILE', /not a dict of descr/],
  [npy(dict('<i2', '(6,)', "'yes'"), SIX), 'BAD_FILE', /not a dict of descr/],
  [npy(dict('<i2', '(1099511627776,)'), SIX), 'BAD_FILE', /2199023255552/],
  [npy(dict('<i2', `(0, ${'9'.repeat(400)})`)), 'BAD_FILE', /shape/],
  [deflatedZip({ 'a.npy': npy(dict('|O', '()')) }), 'UNSUPPORTED', /member "a.npy": .*object/],
])('refuses a file for its cause (%#)', async (bytes, code, message) => {
  await expectRefusal(load(bytes), code, message);
});

test('inflated bytes count against maxBytes, and a bad checksum frees all it took', async () => {
  const zip = deflatedZip({ 'a.npy': npy(dict('|u1', '(3000000,)'), new Uint8Array(3e6)) });
  await expectRefusal(load(zip, { maxBytes: 1e6 }), 'INVALID_ARGUMENT', /raise maxBytes/);
  const before = allocated();
  zip[zip.lastIndexOf('PK\x01\x02') + 16] ^= 1;
  await expectRefusal(load(zip, { device: 'sim:0' }), 'BAD_FILE', /checksum/);
  expect(allocated()).toEqual(before);
});

test('the checksums of two parts give that of the whole', () => {
  const part = fc.uint8Array({ maxLength: 3000, size: 'max' });
  const property = fc.property(part, part, (a, b) => {
    expect(joinCrcs(crc32(a), crc32(b), b.length)).toBe(crc32(Buffer.concat([a, b])));
  });
  fc.assert(property, { seed: 1 });
});

fuzz('.npy', [PLAIN, FORTRAN_BIG, npy(dict('|b1', '()'), Uint8Array.of(1), 3)]);

fuzz('.npz', async () => {
  const path = join(scratch().folder, 'a.npz');
  using array = tensor(SIX);
  await save(path, { a: array, b: array.narrow(0, 0, 0) });
  return [ZIPPED, readFileSync(path)];
});
