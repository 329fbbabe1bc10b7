import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, fsyncSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { allocate, allocateRandom, firstDifference, host, MiB, temporaryFolder } from './rig.js';

function open(path, flags) {
  const fd = openSync(path, flags);
  onTestFinished(() => closeSync(fd));
  return fd;
}

function fileOf(bytes) {
  const path = join(temporaryFolder(), 'file');
  writeFileSync(path, bytes);
  return path;
}

test.for([0, 1, 70_001, 21 * MiB + 3])('writes and reads %i bytes', async (nbytes) => {
  const path = fileOf('hello');
  const fd = open(path, 'r+');
  const src = allocateRandom(nbytes);
  await host.writeFile(fd, 5, src.address, nbytes).promise();
  expect(readFileSync(path).equals(Buffer.concat([Buffer.from('hello'), src.bytes]))).toBe(true);

  const dst = allocate(nbytes + 1001);
  // The first read meets fresh pages, and is split differently from the second.
  for (const _ of ['fresh', 'resident']) {
    host.readFile(fd, 5, dst.address + 1000, nbytes).wait();
    expect(firstDifference(dst.bytes.subarray(1000, -1), src.bytes)).toBeUndefined();
    expect([dst.bytes[999], dst.bytes.at(-1)]).toEqual([0, 0]);
    dst.bytes.fill(0);
  }
});

test('reaches positions past 4 GiB', () => {
  const fd = open(fileOf(''), 'r+');
  const { address, bytes } = allocate(8);
  bytes.set([1, 2, 3, 4]);
  host.writeFile(fd, 2 ** 32 + 1, address, 4).wait();
  host.readFile(fd, 2 ** 32, address + 4, 4).wait();
  expect([...bytes]).toEqual([1, 2, 3, 4, 0, 1, 2, 3]);
});

test('a range that is out of the page cache reads the same, wherever it starts and ends', async ({
  skip,
}) => {
  const size = 128 * MiB + 777;
  const path = fileOf('');
  const fd = open(path, 'r+');
  const src = allocateRandom(5 * MiB + 9);
  const start = size - src.bytes.length;
  await host.writeFile(fd, start, src.address, src.bytes.length).promise();
  fsyncSync(fd);
  const dropping = spawnSync('dd', [`if=${path}`, 'iflag=nocache', 'count=0']);
  skip(dropping.status !== 0, 'this dd cannot drop a file from the page cache');

  const dst = allocate(src.bytes.length + 2);
  const read = host.planReads(fd, 0, size);
  const tooLong = read(start + 1, allocate(8 * MiB).address, src.bytes.length);
  await read(start, dst.address + 1, src.bytes.length).promise();
  expect(firstDifference(dst.bytes.subarray(1, -1), src.bytes)).toBeUndefined();
  expect([dst.bytes[0], dst.bytes.at(-1)]).toEqual([0, 0]);
  await expect(tooLong.promise()).rejects.toMatchObject({ code: 'BAD_FILE' });
});

test('runs many tiny reads', async () => {
  const src = allocateRandom(80_000);
  const dst = allocate(80_000);
  const fd = open(fileOf(src.bytes), 'r');
  const read = (_, i) => host.readFile(fd, i * 8, dst.address + i * 8, 8).promise();
  await Promise.all(Array.from({ length: 10_000 }, read));
  expect(firstDifference(dst.bytes, src.bytes)).toBeUndefined();
});

test('an early end of the file fails every wait', async () => {
  const fd = open(fileOf(Buffer.alloc(3 * MiB)), 'r');
  const job = host.readFile(fd, 1, allocate(8 * MiB).address, 8 * MiB);
  await expect(job.promise()).rejects.toMatchObject({ code: 'BAD_FILE' });
  expect(() => job.wait()).toThrow(`ends before byte ${8 * MiB + 1}`);
});

test("other failures have Node's codes", async () => {
  const { address } = allocate(16);
  expect(() => host.writeFile(open(fileOf(''), 'r'), 0, address, 16).wait()).toThrow(
    expect.objectContaining({ code: 'EBADF', syscall: 'write' }),
  );
  const read = host.readFile(open(temporaryFolder(), 'r'), 0, address, 16);
  await expect(read.promise()).rejects.toMatchObject({ code: 'EISDIR', syscall: 'read' });
});

test('a full disk fails a write', ({ skip }) => {
  skip(!existsSync('/dev/full'), 'this system has no /dev/full');
  const job = host.writeFile(open('/dev/full', 'w'), 0, allocate(16).address, 16);
  expect(() => job.wait()).toThrow(expect.objectContaining({ code: 'ENOSPC' }));
});
