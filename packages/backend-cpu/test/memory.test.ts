import { totalmem } from 'node:os';
import { describe, expect, onTestFinished, test } from 'vitest';
import { allocate, host, MiB, usedBytes } from './rig.js';

const { memory, watcher } = host;

function collect() {
  watcher.collectGarbage();
  return [...watcher.sweep()];
}

describe('segments', () => {
  test('are aligned, zeroed and counted until freed', () => {
    const before = usedBytes();
    for (const [nbytes, alignment] of [
      [512, 4096],
      [3 * MiB + 512, 2 * MiB],
      [200 * MiB, 2 * MiB],
    ]) {
      const segment = memory.allocate(nbytes);
      expect(segment.address % alignment).toBe(0);
      expect(memory.view(segment.address, nbytes).at(-1)).toBe(0);
      expect(usedBytes()).toBe(before + nbytes);
      memory.free(segment);
      expect(usedBytes()).toBe(before);
    }
  });

  test('stay within the limit, which starts below physical memory', () => {
    const { total } = memory.info();
    expect(total).toBeLessThanOrEqual(0.8 * totalmem());
    onTestFinished(() => memory.setLimit(total));
    memory.setLimit(usedBytes() + MiB);
    allocate(MiB);
    expect(() => memory.allocate(512)).toThrow(
      expect.objectContaining({
        code: 'OUT_OF_MEMORY',
        message: expect.stringMatching(/0 are left/),
      }),
    );
  });

  test('that the system refuses count for nothing', () => {
    const { total, free } = memory.info();
    memory.setLimit(Number.POSITIVE_INFINITY);
    expect(() => memory.allocate(2 ** 52)).toThrow(/the system has no room/);
    memory.setLimit(total);
    expect(memory.info().free).toBe(free);
  });

  test('freed twice do not take a newer segment with them', () => {
    const stale = memory.allocate(4096);
    memory.free(stale);
    const { bytes } = allocate(4096);
    memory.free(stale);
    expect(bytes.fill(3)[4095]).toBe(3);
  });

  test('can be viewed any number of times', () => {
    const { address, bytes } = allocate(4096);
    for (let i = 0; i < 10_000; i++) memory.view(address + 1, 8)[0]++;
    collect();
    expect(bytes[1]).toBe(10_000 % 256);
  });
});

describe('buffers', () => {
  test.for([64, 5 * MiB])('of %i bytes are created zeroed', (nbytes) => {
    expect(Buffer.from(memory.createBuffer(nbytes)).equals(Buffer.alloc(nbytes))).toBe(true);
  });

  test('too large to create are out of memory', () => {
    expect(() => memory.createBuffer(2 ** 53)).toThrow(
      expect.objectContaining({ code: 'OUT_OF_MEMORY' }),
    );
  });

  test.for([ArrayBuffer, SharedArrayBuffer])('have an address, and can be held', (Kind) => {
    const buffer = new Kind(16);
    const letGo = memory.hold(buffer);
    memory.view(memory.addressOf(buffer), 16)[15] = 9;
    letGo();
    expect(new Uint8Array(buffer)[15]).toBe(9);
  });

  test('that are held outlive a transfer and a collection', () => {
    const bytes = new Uint8Array(64 * MiB).fill(5);
    const address = memory.addressOf(bytes.buffer);
    const letGo = memory.hold(bytes.buffer);
    structuredClone(bytes.buffer, { transfer: [bytes.buffer] });
    collect();
    expect(bytes.length).toBe(0);
    expect(memory.view(address, 64 * MiB).at(-1)).toBe(5);
    letGo();
  });
});

describe('exposed buffers', () => {
  test('are reported only once no buffer has their backing store', () => {
    const segment = memory.allocate(4096);
    const holder = {};
    const watch = (() => {
      const { buffer, watch } = memory.expose(segment, 512, 8);
      holder.moved = structuredClone(buffer, { transfer: [buffer] });
      return watch;
    })();
    expect(collect()).toEqual([]);
    (() => new Uint8Array(holder.moved).fill(7))();
    expect(memory.view(segment.address, 4096)[512]).toBe(7);
    holder.moved = undefined;
    expect(collect()).toEqual([watch]);
    memory.free(segment);
  });

  test('keep a freed segment mapped and counted', () => {
    const before = usedBytes();
    const segment = memory.allocate(MiB);
    const holder = { exposed: memory.expose(segment, 0, MiB) };
    memory.free(segment);
    expect((() => new Uint8Array(holder.exposed.buffer).fill(1).at(-1))()).toBe(1);
    expect(usedBytes()).toBe(before + MiB);
    holder.exposed = undefined;
    expect(collect()).toHaveLength(1);
    expect(usedBytes()).toBe(before);
  });

  test('may be empty, and may be unwatched', () => {
    const segment = memory.allocate(512);
    const exposeEmpty = () => memory.expose(segment, 0, 0).watch;
    const [watched, unwatched] = [exposeEmpty(), exposeEmpty()];
    watcher.unwatch(unwatched);
    expect(collect()).toEqual([watched]);
    memory.free(segment);
  });
});

test('the watcher reports dropped objects in the same turn, once', () => {
  const kept = {};
  const keptWatch = watcher.watch(kept);
  const dropped = Array.from({ length: 1000 }, () => watcher.watch({}));
  watcher.unwatch(dropped.pop());
  expect(new Set(collect())).toEqual(new Set(dropped));
  expect(collect()).toEqual([]);
  watcher.unwatch(keptWatch);
  expect(kept).toEqual({});
});
