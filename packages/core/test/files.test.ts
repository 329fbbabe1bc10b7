import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { SIM_CAPABILITIES } from '@tensorferry/backend-sim';
import { empty, fromBuffer, readInto, tensor, writeFrom } from '@tensorferry/core';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { addSim, range, rejects } from './support.js';

const folder = mkdtempSync(join(tmpdir(), 'tensorferry-'));
afterAll(() => rmSync(folder, { recursive: true }));
const path = join(folder, 'file');

function fileWith(bytes) {
  writeFileSync(path, bytes);
  const fd = openSync(path, 'r+');
  onTestFinished(() => closeSync(fd));
  return fd;
}

/** Gives at most 100,000 bytes a call, as a pipe would. */
function streamOf(bytes) {
  let at = 0;
  return {
    async read(into) {
      const count = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).copy(
        into,
        0,
        at,
        Math.min(at + 100_000, bytes.length),
      );
      at += count;
      return count;
    },
  };
}

const SIDE = 1600;
const matrix = fromBuffer(Int32Array.from(range(SIDE * SIDE)), { shape: [SIDE, SIDE] });
const same = (a, b) => expect(Buffer.compare(a, b)).toBe(0);

describe.each([
  ['cpu', 'cpu'],
  ['a full backend', addSim().at(1)],
  ['a minimal backend', addSim({ without: SIM_CAPABILITIES }).at(0)],
])('on %s', (_, device) => {
  test.each([
    ['a file', fileWith],
    ['bytes', (bytes) => bytes],
    ['a stream', streamOf],
  ])('entries are read from %s with casts, strides and either byte order', async (_, sourceOf) => {
    const bytes = Buffer.concat([
      Buffer.from([9, 0, 1, 0, 2, 9]),
      Buffer.from(matrix.toBytes()).swap32(),
    ]);
    const [pair, turned] = [
      empty([2], { device }),
      empty([SIDE, SIDE], { device, dtype: 'int32' }),
    ];
    const progress = [];
    await readInto(
      [
        { tensor: pair, position: 1, dtype: 'int16', byteOrder: 'big' },
        { tensor: turned, position: 6, strides: [1, SIDE], byteOrder: 'big' },
      ],
      sourceOf(bytes),
      { onProgress: (...counts) => progress.push(counts) },
    );
    expect(pair.toArray()).toEqual([1, 2]);
    same(turned.toBytes(), matrix.permute(1, 0).toBytes());
    expect(progress.at(-1)).toEqual([bytes.length - 2, bytes.length - 2]);
    const tooLong = [{ tensor: pair, position: 0 }];
    await rejects(readInto(tooLong, sourceOf(bytes.subarray(0, 7))), 'BAD_FILE');
  });

  test('a slice of the columns is read from a file', async () => {
    const columns = empty([SIDE, 100], { device, dtype: 'int32' });
    await readInto(
      [{ tensor: columns, position: 28, strides: [SIDE, 1] }],
      fileWith(matrix.toBytes()),
    );
    same(columns.toBytes(), matrix.narrow(1, 7, 100).toBytes());
  });

  test('writing leaves the gaps of an entry alone', async () => {
    const fd = fileWith(Buffer.alloc(8, 9));
    const pairs = tensor(
      [
        [1, 2],
        [3, 4],
      ],
      { device, dtype: 'uint8' },
    );
    await writeFrom([{ tensor: pairs, position: 1, strides: [2, 3] }], fd);
    expect([...readFileSync(path)]).toEqual([9, 1, 9, 3, 2, 9, 4, 9]);
  });

  test('headers hold their checksums, and the bytes between other entries are left alone', async () => {
    const sizes = [3, 0, 5000, 1, 700_000, 8, 8, 2_000_000, 0, ...range(600)];
    const headerFor = (crc) => Buffer.from(`<${crc.toString(16).padStart(8, '0')}>`);
    const [expected, pool] = [[], matrix.toBytes()];
    let position = 0;
    const entries = sizes.map((size, index) => {
      const bytes = pool.subarray(index, index + size);
      const gap = Buffer.alloc(index % 100 === 6 ? 2 : 0, 9);
      const header = index % 50 === 5 ? undefined : { length: 10, bytes: headerFor };
      const before = Buffer.concat([gap, header ? headerFor(crc32(bytes)) : Buffer.alloc(0)]);
      expected.push(before, bytes);
      position += before.length + size;
      return { tensor: tensor(bytes, { device }), position: position - size, header };
    });
    await writeFrom(entries, fileWith(Buffer.alloc(position, 9)));
    same(readFileSync(path), Buffer.concat(expected));
  });

  test('tensors of every size are written and read back together', async () => {
    const counts = [100_000, 7, 300_000, 70_000, 2_400_000, 1, 900_000];
    const flat = matrix.view([SIDE * SIDE]);
    const parts = counts.map((count, index) => flat.narrow(0, index, count));
    const entriesOf = (tensors) =>
      tensors.map((tensor, index) => ({
        tensor,
        dtype: 'int32' as const,
        position: 4 * counts.slice(0, index).reduce((sum, count) => sum + count, 0),
      }));
    const fd = fileWith('');
    await writeFrom(entriesOf(parts.map((part) => part.to(device))), fd);
    const dtypeAt = (index) => (index % 2 ? 'int32' : 'float64');
    const copies = counts.map((count, index) => empty([count], { device, dtype: dtypeAt(index) }));
    await readInto(entriesOf(copies), fd);
    for (const [index, copy] of copies.entries()) {
      same(copy.toBytes(), parts[index].to(dtypeAt(index)).toBytes());
    }
  });

  test('views are written as they were at the call, in order, with their checksums', async () => {
    const [turned, small] = [matrix.clone().to(device).permute(1, 0), tensor([1, 2], { device })];
    const expected = [turned.toBytes(), small.toBytes()];
    const entries = [
      { tensor: turned, position: 0 },
      { tensor: small, position: turned.nbytes },
    ];
    const pieces = [];
    const sink = { write: async (bytes) => void pieces.push(bytes) };
    const writing = [fileWith(''), sink].map((to) => writeFrom(entries, to, { crc32: true }));
    await small.fillAsync(0);
    for (const sums of await Promise.all(writing))
      expect(sums).toEqual(expected.map((bytes) => crc32(bytes)));
    same(readFileSync(path), Buffer.concat(expected));
    same(Buffer.concat(pieces), Buffer.concat(expected));
  });
});
