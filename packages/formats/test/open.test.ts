import { readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { empty, load, memoryStats, open, save, scope, tensor, zeros } from 'tensorferry';
import { describe, expect, test, vi } from 'vitest';
import { deflatedZip, dict, npy } from './numpy-files.js';
import {
  allocated,
  DEVICES,
  digests,
  entry,
  expectRefusal,
  noise,
  rawFile,
  scratch,
} from './support.js';

const MiB = 2 ** 20;
const ROWS = [
  [1, 2, 3],
  [4, 5, 6],
];
const SMALL = rawFile(
  { w: entry('F32', [2, 3], 0, 24), ids: entry('I32', [], 24, 28), __metadata__: { a: 'b' } },
  Float32Array.of(1, 2, 3, 4, 5, 6, 0),
);

function onDisk(bytes) {
  const { path } = scratch();
  writeFileSync(path, bytes);
  return path;
}

/** One int32 tensor named `tensor`, in each way that a file can lay it out. */
function layoutsOf(whole) {
  const shape = `(${whole.shape.join()},)`;
  const rows = npy(dict('<i4', shape), whole.toBytes());
  const reversed = whole.permute(...[...whole.shape.keys()].reverse());
  const columns = npy(dict('>i4', shape, 'True'), Buffer.from(reversed.toBytes()).swap32());
  return [rows, columns].flatMap((bytes) => [bytes, deflatedZip({ 'tensor.npy': bytes })]);
}

test('it lists a file without allocating', async () => {
  const before = allocated();
  using file = await open(SMALL, { dtype: 'float16' });
  expect([...file.entries]).toEqual([
    ['w', { shape: [2, 3], dtype: 'float16' }],
    ['ids', { shape: [], dtype: 'int32' }],
  ]);
  expect([file.format, file.metadata]).toEqual(['safetensors', { a: 'b' }]);
  expect(file.value.w).toBe(file.entries.get('w'));
  expect(allocated()).toEqual(before);
  expect((await file.read('w')).dtype).toBe('float16');
  expect((await file.read('ids', { dtype: 'uint8', device: 'meta' })).dtype).toBe('uint8');
});

describe.each(DEVICES)('onto %s', (device) => {
  test("any slice of any layout equals the whole tensor's", async () => {
    using whole = noise([5, 40, 1100], 'int32');
    const files = await Promise.all(layoutsOf(whole).map((bytes) => open(onDisk(bytes))));
    const bound = fc.option(fc.integer({ min: -45, max: 45 }), { nil: undefined });
    const slices = fc.record({ dim: fc.integer({ min: -3, max: 2 }), start: bound, end: bound });
    const property = fc.asyncProperty(fc.nat(3), slices, async (index, slice) => {
      using part = await files[index].read('tensor', {
        slice: { ...slice },
        device,
        dtype: 'float64',
      });
      using expected = whole.slice(slice.dim, slice.start, slice.end).to('float64');
      expect([String(part.device), part.isContiguous()]).toEqual([device, true]);
      expect(digests([['', part]])).toEqual(digests([['', expected]]));
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
    for (const file of files) file.dispose();
  });

  test('into fills a view, casts, and keeps call order', async () => {
    using file = await open(onDisk(SMALL));
    using fused = zeros([3, 3], { dtype: 'int8', device });
    const into = fused.narrow(1, 1, 2).transpose(0, 1);
    const reading = file.read('w', { into });
    const seen = fused.toArrayAsync();
    file.dispose();
    expect(await reading).toBe(into);
    expect(await seen).toEqual([1, 2, 3].map((first) => [0, first, first + 3]));
  });

  test('a failed or aborted read frees all it took', async () => {
    const path = onDisk(rawFile({ a: entry('U8', [40 * MiB], 0, 40 * MiB) }, 40 * MiB));
    using file = await open(path, { device });
    const [before, stop] = [allocated(), new AbortController()];
    const options = { signal: stop.signal, onProgress: () => stop.abort('why') };
    await expect(file.read('a', options)).rejects.toBe('why');
    truncateSync(path, MiB);
    await expectRefusal(file.read('a'), 'BAD_FILE', /^read ".*": tensor "a": /);
    expect(allocated()).toEqual(before);
  });
});

test('a slice touches only its bytes', async ({ skip }) => {
  skip(process.platform !== 'linux', 'only Linux counts the bytes that a process reads');
  const bytesRead = () => Number(readFileSync('/proc/self/io', 'utf8').match(/rchar: (\d+)/)[1]);
  const header = rawFile({ a: entry('U8', [1024, MiB], 0, 1024 * MiB) });
  const path = onDisk(header);
  truncateSync(path, header.length + 1024 * MiB);
  using file = await open(path);
  for (const slice of [
    { dim: 0, start: 500, end: 504 },
    { dim: 1, start: 8192, end: 12288 },
  ]) {
    const before = bytesRead();
    using part = await file.read('a', { slice });
    expect(part.nbytes).toBe(4 * MiB);
    expect(bytesRead() - before).toBeLessThan(4.1 * MiB);
  }
});

test('it owns what it read, joins no scope, and closes its file', async () => {
  const descriptors = () => readdirSync('/dev/fd').length;
  const path = onDisk(SMALL);
  const [before, opened] = [allocated(), descriptors()];
  const file = await scope(() => open(path));
  const read = [];
  await scope(async () => void read.push(await file.read('w')));
  const kept = (await file.read('w')).retain();
  expect(read[0].toArray()).toEqual(ROWS);
  const late = file.read('w');
  file.dispose();
  await expectRefusal(late, 'DISPOSED', /open it again/);
  await expectRefusal(file.read('w'), 'DISPOSED', /open it again/);
  expect(() => read[0].toArray()).toThrow(/disposed/);
  expect(kept.toArray()).toEqual(ROWS);
  kept.dispose();
  expect(allocated()).toEqual(before);
  await expectRefusal(open(path, { format: 'npy' }), 'UNSUPPORTED', /^open .*omits/);
  await vi.waitFor(() => expect(descriptors()).toBeLessThanOrEqual(opened));
});

test.each([
  ['x', () => ({}), 'INVALID_ARGUMENT', /no tensor "x"/],
  ['w', () => ({ slice: { dim: 0, stop: 1 } }), 'INVALID_ARGUMENT', /slice must be/],
  ['w', () => ({ slice: { dim: 0, start: 0.5 } }), 'INVALID_ARGUMENT', /0\.5/],
  ['w', () => ({ into: empty([3, 2]) }), 'SHAPE_MISMATCH', /one of shape \[2, 3\]/],
  ['w', () => ({ into: empty([2, 3]), dtype: 'int8' }), 'INVALID_ARGUMENT', /of its own/],
  ['w', () => ({ into: empty([2, 3]), device: 'sim:0' }), 'INVALID_ARGUMENT', /of its own/],
  ['w', () => ({ into: empty([3]).expand([2, 3]) }), 'INVALID_ARGUMENT', /more than once/],
  ['w', () => ({ dtype: 'float64' }), 'INVALID_ARGUMENT', /raise maxBytes from 24/],
])('read refuses a mistake (%#)', (name, options, code, message) =>
  scope(async () => {
    using file = await open(SMALL, { maxBytes: 24 });
    await expectRefusal(file.read(name, options()), code, message);
  }),
);

test.each([0, 1, 2, 3])('an entry in layout %d is saved in pieces, with a cast', async (index) => {
  // Each of the two rows is larger than a piece. A short period makes it quick to deflate.
  using period = noise([1021], 'int32');
  using whole = period.expand([2, 2100, 1021]).contiguous();
  whole.select(0, 1).select(0, 2099).fill(7);
  using file = await open(onDisk(layoutsOf(whole)[index]), { dtype: () => 'complex128' });
  const path = join(scratch().folder, 'a.npz');
  const [before, held] = [memoryStats('cpu').allocated, []];
  await save(path, file.entries, { onProgress: () => held.push(memoryStats('cpu').allocated) });
  expect(Math.max(...held) - before).toBeLessThanOrEqual(32 * MiB);
  using saved = await load(path);
  using expected = whole.to('complex128');
  expect(digests(saved.tensors)).toEqual(digests([['tensor', expected]]));
});

test('a script splits and casts the file that it has open, and saves over it', async () => {
  const path = onDisk(SMALL);
  using file = await open(path);
  using extra = tensor([9]);
  const row = (start) => ({
    shape: [1, 3],
    dtype: 'int8',
    read: () => file.read('w', { slice: { dim: 0, start, end: start + 1 }, dtype: 'int8' }),
  });
  await save(path, { rows: [row(0), row(1)], extra, w: file.entries.get('w') });
  using saved = await load(path);
  expect(Array.from(saved.tensors, ([name, value]) => [name, value.toArray()])).toEqual([
    ['rows.0', [ROWS[0]]],
    ['rows.1', [ROWS[1]]],
    ['extra', [9]],
    ['w', ROWS],
  ]);
  expect((await file.read('w')).toArray()).toEqual(ROWS);
});
