import { setImmediate } from 'node:timers/promises';
import {
  deviceAsync,
  empty,
  emptyAll,
  emptyCache,
  memoryStats,
  setMemoryLimit,
  tensor,
} from 'tensorferry';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { BlockCache } from '../src/memory/block-cache.js';
import { addSim, MiB, range, refuses, rejects, seeded } from './support.js';

const bytes = (length, device, options) => empty([length], { dtype: 'uint8', device, ...options });

test('blocks never overlap, and merge back into whole segments', () => {
  const random = seeded(1);
  const cache = new BlockCache(512);
  for (const segment of range(3)) cache.addSegment(segment, MiB);
  const live = [];
  for (let step = 0; step < 5000; step++) {
    const size = 512 * (1 + random(2 ** random(9)));
    const block = random(5) < 3 && cache.find(size);
    if (block) {
      cache.take(block, size);
      const end = block.offset + block.size;
      const clashes = ({ segment, offset, size: other }) =>
        segment === block.segment && offset < end && block.offset < offset + other;
      expect([block.size, end <= MiB, live.some(clashes)]).toEqual([size, true, false]);
      live.push(block);
    } else if (live.length > 0) cache.put(live.splice(random(live.length), 1)[0]);
  }
  for (const block of live) cache.put(block);
  expect([...cache.wholeSegments()].map(({ size }) => size)).toEqual([MiB, MiB, MiB]);
});

describe('a device’s cache', () => {
  test('reuses memory without asking the backend, and gives it back on request', () => {
    const { sim, at } = addSim();
    for (const length of range(100)) bytes(1000 * length, at(0)).dispose();
    expect(sim.stats().callsByName.allocate).toBe(1);
    expect(memoryStats(at(0))).toMatchObject({ allocated: 0, peak: 99328, cached: 2 * MiB });
    emptyCache(at(0));
    expect([sim.stats().segments, memoryStats(at(0)).reserved]).toEqual([0, 0]);
  });

  test('is emptied before an allocation fails, and the error gives the numbers', () => {
    const { at } = addSim({ memory: 64 * MiB });
    for (const made of [bytes(20 * MiB, at(0)), bytes(20 * MiB, at(0))]) made.dispose();
    using large = bytes(60 * MiB, at(0));
    using small = tensor([1], { device: at(0) });
    refuses(
      () => large.clone(),
      'OUT_OF_MEMORY',
      /clone: .* 60.0 MiB requested, 60.0 MiB allocated, 2.0 MiB cached, 2.0 MiB free; dispose/,
    );
    expect(small.item()).toBe(1);
  });

  test('keeps under a limit, down to the last bytes', async () => {
    const { sim, at } = addSim();
    setMemoryLimit(at(0), 3 * MiB);
    const all = [bytes(2 * MiB, at(0)), await bytes(MiB, 'cpu').toAsync(at(0))];
    refuses(() => bytes(1, at(0)), 'OUT_OF_MEMORY', /0 bytes free/);
    await rejects(all[0].toAsync({ copy: true }), 'OUT_OF_MEMORY');
    expect([sim.stats().bytes, all.length]).toEqual([3 * MiB, 2]);
  });

  test('takes back forgotten tensors rather than fail', () => {
    const { at } = addSim({ memory: 100 * MiB });
    for (let count = 0; count < 20; count++) bytes(30 * MiB, at(0));
    expect(memoryStats(at(0)).peak).toBeLessThanOrEqual(100 * MiB);
  });

  test('has room for an async allocation that a blocking call takes over', async () => {
    const source = bytes(60 * MiB, 'cpu');
    const moving = source.toAsync(await deviceAsync(addSim({ memory: 100 * MiB }).at(0)));
    await setImmediate();
    source.fill(0).dispose();
    expect((await moving).nbytes).toBe(60 * MiB);
  });

  test('serves a batch from few segments, or not at all', async () => {
    const { sim, at } = addSim({ memory: 300 * MiB });
    const specs = (count) =>
      range(count).map(() => ({ shape: [MiB], dtype: 'int32', device: at(0) }));
    await rejects(emptyAll(specs(80)), 'OUT_OF_MEMORY');
    expect(memoryStats(at(0)).allocated).toBe(0);
    emptyCache();
    const made = await emptyAll(specs(70));
    expect([made.length, sim.stats().segments]).toEqual([70, 1]);
  });
});

describe('the host’s cache', () => {
  const { limit } = memoryStats('cpu');
  afterEach(() => {
    vi.useRealTimers();
    setMemoryLimit('cpu', limit);
  });

  test('is capped at a quarter of the limit', () => {
    emptyCache();
    setMemoryLimit('cpu', 400 * MiB);
    for (const made of range(6).map(() => bytes(40 * MiB, 'cpu'))) made.dispose();
    expect(memoryStats('cpu').cached).toBeLessThanOrEqual(100 * MiB);
    expect(memoryStats('cpu').cached).toBeGreaterThanOrEqual(40 * MiB);
    refuses(() => bytes(401 * MiB, 'cpu'), 'OUT_OF_MEMORY');
  });

  test('gives up idle staging buffers rather than fail', () => {
    emptyCache();
    setMemoryLimit('cpu', 100 * MiB);
    tensor([1], { device: addSim().at(0) });
    using made = bytes(60 * MiB, 'cpu');
    expect(made.nbytes).toBe(60 * MiB);
  });

  test('shrinks when idle', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout'] });
    vi.resetModules();
    const fresh = await import('tensorferry');
    fresh.empty([10 * MiB]).dispose();
    expect(fresh.memoryStats('cpu').cached).toBe(40 * MiB);
    vi.advanceTimersByTime(10_000);
    expect(fresh.memoryStats('cpu').reserved).toBe(0);
  });
});
