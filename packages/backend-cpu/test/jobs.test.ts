import { describe, expect, test } from 'vitest';
import { allocate, allocateRandom, firstDifference, host, MiB } from './rig.js';

function startCopy(nbytes, { staging = false, skew = 0 } = {}) {
  const src = allocateRandom(nbytes);
  const dst = allocate(nbytes + skew + 64);
  const job = host.copyBytes(dst.address + skew, src.address, nbytes, staging);
  const expected = Buffer.concat([Buffer.alloc(skew), src.bytes, Buffer.alloc(64)]);
  return { job, check: () => expect(firstDifference(dst.bytes, expected)).toBeUndefined() };
}

test.for([0, 1, 4096])('a copy of %i bytes is done at once', (nbytes) => {
  const { job, check } = startCopy(nbytes);
  expect(job).toBeUndefined();
  check();
});

describe.for([false, true])('a large copy, staging %s', (staging) => {
  test('can be waited for, more than once', async () => {
    const { job, check } = startCopy(9 * MiB + 7, { staging, skew: 4099 });
    job.wait();
    check();
    job.wait();
    await job.promise();
  });

  test('can be awaited, more than once', async () => {
    const { job, check } = startCopy(9 * MiB + 7, { staging, skew: 1 });
    await Promise.all([job.promise(), job.promise()]);
    check();
    job.wait();
  });
});

test('a blocking wait settles an earlier promise', async () => {
  const { job, check } = startCopy(16 * MiB);
  const promise = job.promise();
  job.wait();
  check();
  await promise;
});

test('many jobs are in flight at once, and are waited for in any order', async () => {
  const copies = Array.from({ length: 24 }, (_, i) => startCopy(MiB + i * 100_003));
  const promises = copies.filter((_, i) => i % 3 > 0).map(({ job }) => job.promise());
  for (const { job } of copies.toReversed().filter((_, i) => i % 2 > 0)) job.wait();
  await Promise.all([...promises, ...copies.map(({ job }) => job.promise())]);
  for (const { check } of copies) check();
});

test.for([0, 5, 3000])('%i runs of any length are copied in one call', (count) => {
  const src = allocateRandom(8 * MiB);
  const dst = allocate(8 * MiB);
  const expected = new Uint8Array(8 * MiB);
  const runs = [];
  for (let i = 0, to = 1; i < count; i++) {
    const [from, nbytes] = [i * 1009, i === 1000 ? MiB : (i * i * 37) % 3001];
    runs.push(dst.address + to, src.address + from, nbytes);
    expected.set(src.bytes.subarray(from, from + nbytes), to);
    to += nbytes + (i % 3);
  }
  const job = host.copyRuns(runs);
  runs.fill(0);
  expect(job === undefined).toBe(count < 3000);
  job?.wait();
  expect(firstDifference(dst.bytes, expected)).toBeUndefined();
});
