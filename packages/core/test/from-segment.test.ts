import { createStream, fromSegment, tensor, withStream } from 'tensorferry';
import { expect, test, vi } from 'vitest';
import { reclaim } from '../src/memory/reclaim.js';
import { host } from '../src/runtime/container.js';
import { addSim, range, refuses } from './support.js';

test("a backend's own segment is ordered across streams, and released once it is idle", async () => {
  const { sim, at } = addSim();
  const segment = sim.allocator.allocate(0, 512);
  const release = vi.fn(() => sim.allocator.free(0, segment));
  const whole = fromSegment(at(), segment, { nbytes: 32, dtype: 'float32', release });
  const tail = fromSegment(at(), segment, { nbytes: 32, dtype: 'float32', offset: 4 });
  withStream(createStream(at()), () => whole.copyFrom(tensor(range(8))));
  withStream(createStream(at()), () => tail.copyFrom(whole.slice(0, 3, 7)));
  expect(whole.toArray()).toEqual([0, 1, 2, 3, 3, 4, 5, 6]);
  expect(tail.withSegment('read', (loan) => loan)).toMatchObject({
    segment,
    offset: 16,
    pointer: undefined,
  });
  tail.dispose();
  withStream(createStream(at()), () => whole.fill(1).dispose());
  await vi.waitFor(() => expect(release).toHaveBeenCalledOnce());
  expect(sim.hazards()).toEqual([]);
  refuses(() => fromSegment(at(), 512n, { nbytes: 4, dtype: 'int8' }), 'INVALID_ARGUMENT');
});

test('borrowing much memory again and again forces only one collection', () => {
  const collect = vi.spyOn(host().watcher, 'collectGarbage');
  const borrow = (address) => fromSegment('cpu', address, { nbytes: 2 ** 31, dtype: 'uint8' });
  for (const _ of range(5)) for (const each of [2n ** 40n, 2n ** 41n].map(borrow)) each.dispose();
  expect(collect).toHaveBeenCalledOnce();
  collect.mockRestore();
});

test('host memory is released when its tensor and its array are both gone', async () => {
  using owner = tensor([1, 2]);
  const pointer = owner.withSegment('write', (loan) => loan.pointer);
  const release = vi.fn();
  const arrays = [];
  (() =>
    arrays.push(fromSegment('cpu', pointer, { nbytes: 8, dtype: 'float32', release }).data()))();
  reclaim();
  await Promise.resolve();
  expect([release.mock.calls.length, ...arrays.pop()]).toEqual([0, 1, 2]);
  await vi.waitFor(() => {
    reclaim();
    expect(release).toHaveBeenCalledOnce();
  });
});
