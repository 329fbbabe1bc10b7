import { empty, fromBuffer, memoryStats, setMemoryLimit, tensor, withDevice } from 'tensorferry';
import { describe, expect, test } from 'vitest';
import { addSim, MiB, range, refuses } from './support.js';

const { sim, at } = addSim();

describe.each(['cpu', at(1)])('on %s', (device) => {
  test('a view past the end throws until the storage grows back, with zeros', () => {
    const made = tensor([1, 2, 3], { device });
    made.storage.resize(4);
    refuses(() => made.toArray(), 'OUT_OF_BOUNDS');
    expect(made.narrow(0, 0, 1).toArray()).toEqual([1]);
    made.storage.resize(12);
    expect(made.toArray()).toEqual([1, 0, 0]);
  });

  test('Tensor.resize keeps its offset, restrides, and never shrinks the storage', () => {
    const base = tensor(range(6), { device });
    const tail = base.slice(0, 2);
    expect(tail.resize([1, 2]).toArray()).toEqual([[2, 3]]);
    expect(base.storage.nbytes).toBe(24);
    expect(tail.resize([2, 3]).toArray()).toEqual([
      [2, 3, 4],
      [5, 0, 0],
    ]);
    const turned = tail.permute(1, 0);
    expect(turned.resize([3, 2]).strides).toEqual([1, 3]);
    expect(turned.resize([3, 2], { memoryFormat: 'contiguous' }).strides).toEqual([2, 1]);
    expect(base.resize([1, 2, 2, 2], { memoryFormat: 'channels_last' }).strides).toEqual([
      8, 1, 4, 2,
    ]);
    refuses(() => base.resize([8], { memoryFormat: 'preserve' }), 'INVALID_ARGUMENT');
  });

  test('an async resize keeps its place among other calls', async () => {
    const made = tensor([1, 2], { device });
    const calls = [made.fillAsync(5), made.resizeAsync([1000]), made.slice(0, 1, 3).toArrayAsync()];
    made.fill(6);
    expect((await Promise.all(calls))[2]).toEqual([5, 0]);
    expect(made.select(0, -1).item()).toBe(6);
  });

  test('10,000 appends move a linear number of bytes', () => {
    const log = empty([0, 16], { device });
    let moved = 0;
    withDevice(at(0), () => {
      for (let rows = 1; rows <= 10_000; rows++) {
        const { capacity, nbytes } = log.storage;
        log.resize([rows, 16]).select(0, -1).fill(rows);
        if (log.storage.capacity !== capacity) moved += nbytes;
      }
    });
    expect(moved).toBeLessThan(4 * log.nbytes);
    expect(log.select(1, 0).toArray()).toEqual(range(10_000).map((row) => row + 1));
    expect(sim.hazards()).toEqual([]);
  });

  test('shrinking gives memory back, but not what was reserved', () => {
    const { storage } = empty([MiB], { device });
    storage.resize(0);
    expect(storage.capacity).toBe(0);
    storage.reserve(MiB);
    storage.resize(1000);
    storage.resize(10);
    expect([storage.nbytes, storage.capacity, String(storage.device)]).toEqual([10, MiB, device]);
  });
});

test('growth needs no spare room, and a refused one changes nothing', () => {
  const device = addSim().at(0);
  setMemoryLimit(device, 21 * MiB);
  const made = empty([10 * MiB], { dtype: 'uint8', device }).fill(1);
  made.resize([11 * MiB]);
  refuses(() => made.resize([12 * MiB]), 'OUT_OF_MEMORY');
  expect(made.narrow(0, 10 * MiB - 1, 2).toArray()).toEqual([1, 0]);
  expect([made.numel, memoryStats(device).allocated]).toEqual([11 * MiB, 11 * MiB]);
});

test('an async resize that fails is undone, and what counted on it is refused', async () => {
  const { sim, at } = addSim({ without: ['copy', 'planStrided'] });
  const made = tensor([1, 2], { device: at(0) });
  sim.inject({ call: 'read' });
  const calls = [made.resizeAsync([MiB]), made.fillAsync(3), made.slice(0, 0, 2).toArrayAsync()];
  const outcomes = await Promise.allSettled(calls);
  expect(outcomes.map(({ reason, value }) => reason?.code ?? value)).toEqual([
    'DEVICE_FAULT',
    'OUT_OF_BOUNDS',
    [1, 2],
  ]);
  expect([made.toArray(), made.storage.nbytes, sim.hazards()]).toEqual([[1, 2], 8, []]);
});

test('a resize never counts on an earlier one that fails', async () => {
  const device = addSim({ memory: 8 * MiB }).at(0);
  const made = tensor([1], { device });
  const outcomes = async (...calls) =>
    (await Promise.allSettled(calls)).map(({ status }) => status);
  expect(await outcomes(made.resizeAsync([9 * MiB]), made.resizeAsync([10 * MiB]))).toEqual([
    'rejected',
    'rejected',
  ]);
  expect(made.toArray()).toEqual([1]);
  expect(await outcomes(made.resizeAsync([9 * MiB]), made.resizeAsync([2]))).toEqual([
    'rejected',
    'fulfilled',
  ]);
  expect(made.toArray()).toEqual([1, 0]);
  await outcomes(made.resizeAsync([9 * MiB]), made.resize([3]));
  expect(made.toArray()).toEqual([1, 0, 0]);
});

test('appends stay amortised near the limit', () => {
  const { sim, at } = addSim({ memory: 100 * MiB });
  const made = empty([42 * MiB], { dtype: 'uint8', device: at(0) });
  for (const step of range(50)) made.resize([42 * MiB + 1024 * (step + 1)]);
  expect(sim.stats().callsByName.copy).toBe(1);
});

test('pinned memory stays pinned, and borrowed memory does not grow', () => {
  expect(empty([1], { pinned: true }).resize([MiB]).pinned).toBe(true);
  const borrower = fromBuffer(new Float32Array(4));
  expect(borrower.resize([1, 2]).storage.resizable).toBe(false);
  refuses(() => borrower.resize([5]), 'NOT_RESIZABLE', /clone/);
  refuses(() => borrower.storage.resize(0), 'NOT_RESIZABLE');
});
