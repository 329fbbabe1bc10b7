// Backends with less than a GPU has: aligned copies only, async reads, small segments, a late start.
import { SIM_CAPABILITIES, simBackend } from '@tensorferry/backend-sim';
import { device, deviceAsync, empty, fromBuffer, registerBackend, tensor } from 'tensorferry';
import { describe, expect, test } from 'vitest';
import { machineOf, runProgram } from './programs.js';
import { MiB, range, refuses, rejects } from './support.js';

const PROGRAMS = Number(process.env.TENSORFERRY_TEST_PROGRAMS ?? 900) / 15;

function addRestricted(type, { kernels = false, blocking = true, limits = {} }) {
  const without = SIM_CAPABILITIES.filter(
    (name) => !(kernels && ['planStrided', 'planScaled', 'copy', 'copyMany'].includes(name)),
  );
  const sim = simBackend({ type, without });
  const { alignment = 1 } = limits;
  const engine = { ...sim.copyEngine };
  const strict =
    (method) =>
    (dst, src, ...rest) => {
      const numbers = [dst.offset, src.offset, dst.nbytes ?? src.nbytes ?? rest[0]];
      expect(numbers.filter((number) => number % alignment > 0)).toEqual([]);
      return method(dst, src, ...rest);
    };
  for (const name of ['write', 'read', 'copy']) engine[name] &&= strict(engine[name]);
  const { read, ...others } = engine;
  const copyEngine = blocking ? engine : { ...others, readAsync: async (...args) => read(...args) };
  registerBackend({ ...sim, copyEngine, allocator: { ...sim.allocator, limits: () => limits } });
  return sim;
}

test.each([false, true])(
  'unaligned copies are widened (kernels: %s)',
  async (kernels) => {
    const type = `aligned_${kernels}`;
    const sim = addRestricted(type, { kernels, limits: { alignment: 4, splittable: false } });
    const machine = machineOf([`${type}:0`, `${type}:1`]);
    for (const seed of range(PROGRAMS)) await runProgram(seed, machine);
    expect(sim.hazards()).toEqual([]);
  },
  60_000 + PROGRAMS * 100,
);

test('with no kernels, a copy larger than a window is rearranged on the host', () => {
  addRestricted('plain', {});
  const side = 2048;
  const source = fromBuffer(Int32Array.from(range(side * side)), { shape: [side, side] });
  const target = empty([side, 2 * side], { device: 'plain', dtype: 'float32' }).fill(-1);
  target.slice(1, side).copyFrom(source.to('plain').flip(1).permute(1, 0));
  const expected = empty([side, 2 * side]).fill(-1);
  expected.slice(1, side).copyFrom(source.flip(1).permute(1, 0));
  expect(Buffer.compare(target.toBytes(), expected.toBytes())).toBe(0);
});

describe('a device that only reads asynchronously', () => {
  addRestricted('remote', { blocking: false, limits: { alignment: 4, maxSegmentBytes: 4 * MiB } });

  test('refuses blocking calls that need a read, before they change anything', async () => {
    const made = tensor([1, 2, 3, 4], { device: 'remote' });
    refuses(() => made.toArray(), 'UNSUPPORTED', /use toArrayAsync/);
    refuses(() => made.slice(0, 0, 4, 2).fill(0), 'UNSUPPORTED', /use fillAsync/);
    const reading = made.toArrayAsync();
    refuses(() => made.fill(0), 'UNSUPPORTED', /read from remote:0/);
    expect(await reading).toEqual([1, 2, 3, 4]);
    await made.slice(0, 0, 4, 2).fillAsync(0);
    expect((await made.toAsync({ device: 'cpu', dtype: 'int64' })).toArray()).toEqual([
      0n,
      2n,
      0n,
      4n,
    ]);
  });

  test('refuses a tensor larger than its largest segment', () => {
    expect(empty([MiB], { device: 'remote' }).nbytes).toBe(4 * MiB);
    refuses(() => empty([MiB + 1], { device: 'remote' }), 'OUT_OF_MEMORY', /at most 4.0 MiB/);
  });
});

test('a backend that starts asynchronously is waited for, or named', async () => {
  const sim = simBackend({ type: 'late' });
  let ready = false;
  const deviceCount = () => {
    if (ready) return 1;
    throw Object.assign(new Error('not yet'), { code: 'UNSUPPORTED' });
  };
  const prepare = async () => {
    ready = true;
  };
  registerBackend({ ...sim, prepare, guard: { ...sim.guard, deviceCount } });
  refuses(() => device('late'), 'UNSUPPORTED', /await deviceAsync\('late'\)/);
  const moved = await tensor([1]).toAsync('late');
  expect([moved.item(), await deviceAsync('late')]).toEqual([1, device('late')]);
});

test('a late refusal is final for an async call, and a spoiled segment is not reused', async () => {
  const sim = simBackend({ type: 'slow_to_say' });
  const spoiled = new Set();
  const allocator = {
    ...sim.allocator,
    allocateAsync: () =>
      Promise.reject(Object.assign(new Error('full'), { code: 'OUT_OF_MEMORY' })),
    isSpoiled: (_, segment) => spoiled.has(segment),
  };
  registerBackend({ ...sim, allocator });
  await rejects(tensor([1]).toAsync('slow_to_say'), 'OUT_OF_MEMORY');
  expect(sim.stats().segments).toBe(0);

  const segmentOf = (made) => made.withSegment('read', ({ segment }) => segment);
  const first = empty([1], { device: 'slow_to_say' });
  spoiled.add(segmentOf(first));
  first.dispose();
  expect(spoiled.has(segmentOf(empty([1], { device: 'slow_to_say' })))).toBe(false);
  expect(sim.stats().segments).toBe(1);
});
