import { execFileSync } from 'node:child_process';
import {
  closeSync,
  constants,
  openSync,
  readFileSync,
  readSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { empty, readStorage, scope, tensor, writeStorage, zeros } from 'tensorferry';
import { expect, onTestFinished, test } from 'vitest';
import { f32, join, u64 } from './pickles.js';
import { allocated, DEVICES, expectRefusal, noise, scratch, sha256 } from './support.js';

const elementSize = 4;

function opened(path: string, flags: string | number) {
  const fd = openSync(path, flags);
  onTestFinished(() => closeSync(fd));
  return fd;
}

function holding(bytes: Uint8Array) {
  const { path } = scratch();
  writeFileSync(path, bytes);
  return opened(path, 'r');
}

function pipe(flags: number) {
  const { path } = scratch();
  execFileSync('mkfifo', [path]);
  return opened(path, constants.O_RDWR | flags);
}

test.each(DEVICES)('frames follow one another in a file, from and to %s', (device) =>
  scope(async () => {
    const { path } = scratch();
    const { storage } = tensor([1, 2, 3], { device });
    const out = opened(path, 'w');
    await writeStorage(out, storage, { elementSize });
    await writeStorage(out, empty([0], { device }).storage, { elementSize });
    await writeStorage(out, storage, { elementSize, saveSize: false });
    await writeStorage(out, storage, { elementSize: 2 });
    const data = f32(1, 2, 3);
    expect(readFileSync(path)).toEqual(join(u64(3), data, u64(0), data, u64(6), data));

    const fd = opened(path, 'r');
    using first = await readStorage(fd, { elementSize, device });
    using none = await readStorage(fd, { elementSize, device });
    expect([String(first.device), first.dtype, none.shape]).toEqual([device, 'uint8', [0]]);
    const [second, third] = [zeros([3], { device }), zeros([3, 1], { device })];
    (await readStorage(fd, { elementSize, saveSize: false, into: second.storage })).dispose();
    (await readStorage(fd, { elementSize: 2, into: third })).dispose();
    for (const read of [first, second, third]) expect(Buffer.from(read.toBytes())).toEqual(data);
  }),
);

test.each([
  ['cpu', 'w'],
  ['sim:0', 'w'],
  ['sim:0', 'a'],
])('a large frame on %s lies between other writes, with flags %s', async (device, flags) => {
  const { path } = scratch();
  using sent = noise([2 ** 20 + 1], 'float32', { device });
  const out = opened(path, flags);
  const reports = [];
  writeSync(out, 'abc');
  await writeStorage(out, sent.storage, { elementSize, onProgress: (...at) => reports.push(at) });
  writeSync(out, 'xyz');
  const whole = join('abc', u64(sent.numel), sent.toBytes(), 'xyz');
  expect(sha256(readFileSync(path))).toBe(sha256(whole));
  expect(reports.at(-1)).toEqual([sent.nbytes, sent.nbytes]);

  const [fd, text] = [opened(path, 'r'), Buffer.alloc(6)];
  readSync(fd, text, 0, 3, null);
  using received = await readStorage(fd, { elementSize, device });
  readSync(fd, text, 3, 3, null);
  expect([sha256(received.toBytes()), String(text)]).toEqual([sha256(sent.toBytes()), 'abcxyz']);
});

test('a write to a regular file is no obstacle to a blocking call', async () => {
  const { path } = scratch();
  using sent = tensor([1, 2]);
  const writing = writeStorage(opened(path, 'w'), sent.storage, { elementSize });
  sent.fill(9);
  await writing;
  expect(readFileSync(path)).toEqual(join(u64(2), f32(1, 2)));
});

test.each([
  ['blocking', 0],
  ['non-blocking', constants.O_NONBLOCK],
])('a frame larger than its buffer crosses a %s pipe', async (_, flags) => {
  const fd = pipe(flags);
  using sent = noise([2 ** 18], 'float32', { device: 'sim:0' });
  const [received] = await Promise.all([
    readStorage(fd, { elementSize, device: 'sim:1' }),
    writeStorage(fd, sent.storage, { elementSize }),
  ]);
  expect(sha256(received.toBytes())).toBe(sha256(sent.toBytes()));
  received.dispose();
});

test('a wait on a non-blocking pipe can be aborted, and a second one is refused', async () => {
  const fd = pipe(constants.O_NONBLOCK);
  const stop = new AbortController();
  const waiting = readStorage(fd, { elementSize, signal: stop.signal });
  await expectRefusal(readStorage(fd, { elementSize }), 'INVALID_ARGUMENT', /busy/);
  stop.abort(new Error('enough'));
  await expect(waiting).rejects.toThrow('enough');
});

test.each([
  ['no count', join('abc'), /ends after 3/],
  ['an early end', join(u64(3), f32(1, 2)).subarray(0, 15), /claims 12 bytes/],
  ['a huge count', u64(2 ** 45), /claims/],
  ['a count that overflows', u64(2n ** 63n), /claims 9223372036854775808 elements/],
])('refuses a frame with %s', async (_, bytes, message) => {
  await expectRefusal(readStorage(holding(bytes), { elementSize }), 'BAD_FILE', message);
});

test.each(DEVICES)('an early end in a later frame frees what it took on %s', async (device) => {
  const fd = holding(join(u64(0), u64(3), f32(1, 2)));
  (await readStorage(fd, { elementSize })).dispose();
  const before = allocated();
  await expectRefusal(readStorage(fd, { elementSize, device }), 'BAD_FILE', /^readStorage: .*ends/);
  expect(allocated()).toEqual(before);
});

test('a frame of the wrong size leaves its destination as it was', async () => {
  using into = tensor([7, 8]);
  const reading = readStorage(holding(join(u64(1), f32(1))), { elementSize, into });
  await expectRefusal(reading, 'SHAPE_MISMATCH', /frame has 4 bytes, and into has 8/);
  expect(into.toArray()).toEqual([7, 8]);
});

test.each(DEVICES)('a read into a tensor on %s keeps its place in call order', async (device) => {
  using into = tensor([7, 8], { device });
  const before = into.toArrayAsync();
  const reading = readStorage(holding(join(u64(2), f32(1, 2))), { elementSize, into });
  const after = into.toArrayAsync();
  await into.fillAsync(9);
  (await reading).dispose();
  expect([await before, await after, into.toArray()]).toEqual([
    [7, 8],
    [1, 2],
    [9, 9],
  ]);
});

test('a refused write writes nothing', async () => {
  const { path } = scratch();
  const fd = opened(path, 'w');
  const { storage } = empty([3], { device: 'meta' });
  await expectRefusal(writeStorage(fd, storage, { elementSize }), 'NO_DATA', /cannot copy out/);
  await expectRefusal(
    writeStorage(fd, storage, { elementSize: 8 }),
    'INVALID_ARGUMENT',
    /12 bytes/,
  );
  await expectRefusal(writeStorage(fd, storage, {} as never), 'INVALID_ARGUMENT', /elementSize/);
  using gone = tensor([1]);
  gone.dispose();
  await expectRefusal(writeStorage(fd, gone.storage, { elementSize }), 'DISPOSED', /disposed/);
  expect(readFileSync(path)).toHaveLength(0);
});
