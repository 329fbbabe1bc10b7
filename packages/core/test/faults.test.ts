import { closeSync, openSync } from 'node:fs';
import { devNull } from 'node:os';
import {
  cat,
  catAsync,
  copyAll,
  copyAllAsync,
  createEvent,
  createStream,
  empty,
  emptyCache,
  FerryError,
  fromBuffer,
  memoryStats,
  moveAll,
  moveAllAsync,
  scope,
  stack,
  stackAsync,
  synchronize,
  synchronizeAsync,
  tensor,
  withStream,
  writeFrom,
  zeros,
} from 'tensorferry';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { addSim, MiB, range, refuses, rejects } from './support.js';

const large = new Uint8Array(MiB + 1).fill(1);

/** Reaches every backend method. Each twin is called by its blocking or its async name. */
function tour(at, later) {
  const twin = (target, name, ...args) => target[later ? `${name}Async` : name](...args);
  return scope(async () => {
    const source = tensor(range(24), { shape: [4, 6] }).permute(1, 0);
    const first = await twin(source, 'to', { device: at(1), memoryFormat: 'contiguous' });
    const stream = createStream(at(1));
    const started = createEvent({ timing: true }).record(stream);
    const second = await withStream(stream, () =>
      twin(first.flip(0), 'to', { device: at(0), dtype: 'int16' }),
    );
    await twin(first, 'fill', 2);
    await twin(first, 'resize', [1000, 6]);
    await twin(await twin(fromBuffer(large), 'to', at(1)), 'to', at(0));
    await twin(empty([6, 4], { pinned: true, dtype: 'int16' }), 'copyFrom', second);
    await twin(started, 'elapsed', createEvent({ timing: true }).record(stream));
    await (later ? synchronizeAsync : synchronize)(at(0));
    return twin(second.select(0, 0), 'toArray');
  });
}

const BATCHES = { cat, catAsync, copyAll, copyAllAsync, moveAll, moveAllAsync, stack, stackAsync };

/** Sends bundles every way, with ties, and with a table of scales on the device. */
function batchTour(at, later) {
  const twin = (name, ...args) => BATCHES[later ? `${name}Async` : name](...args);
  return scope(async () => {
    const rows = range(4).map((row) => tensor(range(18).map((column) => 6 * row + column)));
    const first = (await twin('moveAll', [...rows, rows[0].flip(0)], at(1))).slice(0, 4);
    const second = await twin('moveAll', first, { device: at(0), dtype: 'int16' });
    const scale = tensor(new Array(18).fill(2), { device: at(0) });
    const doubled = await twin('stack', second, 0, { scale, dim: 1 });
    await twin(
      'copyAll',
      first.map((row, index) => [row, doubled.select(0, index)]),
    );
    const column = first.map((row) => row.narrow(0, 5, 1));
    return (await twin('cat', column, 0, { device: 'cpu', scale: 0.5 })).toArray();
  });
}

describe.each([
  ['blocking', false, true],
  ['blocking', false, false],
  ['async', true, true],
  ['async', true, false],
])('%s calls (%s), peer access %s', (_, later, peerAccess) => {
  test.each([
    ['one by one', tour],
    ['in batches', batchTour],
  ])('a failure at each backend call leaks nothing and restores the guard, %s', async (_, tour) => {
    let failures = 0;
    // A new simulator also fails at starting up, but each one slows every later emptyCache.
    const only = tour === batchTour ? addSim({ peerAccess }) : undefined;
    for (let after = 0, fired = true; fired; after++) {
      const { sim, at } = only ?? addSim({ peerAccess, seed: after });
      sim.guard.deviceCount();
      memoryStats(at(0));
      const fault = sim.inject({ after });
      const outcome = await tour(at, later).catch((error) => error);
      emptyCache();
      fault.cancel();
      fired = fault.fired;
      if (outcome instanceof FerryError) failures++;
      else expect(outcome).toEqual([5, 11, 17, 23]);

      expect(sim.stats().currentDevice).toBe(0);
      expect(['cpu', at(0), at(1)].map((name) => memoryStats(name).allocated)).toEqual([0, 0, 0]);
      expect(await tour(at, later)).toEqual([5, 11, 17, 23]);
      emptyCache();
      expect(sim.stats()).toMatchObject({ segments: 0, pinnedRanges: 0 });
      expect(sim.hazards()).toEqual([]);
    }
    expect(failures).toBeGreaterThan(50);
  });
});

test('after a sticky fault each call on the device asks for a restart, and the others work', async () => {
  const { sim, at } = addSim();
  const lost = fromBuffer(large).to(at(1));
  lost.select(0, 0).to(at(0)).dispose();
  const reading = [lost.toBytesAsync(), lost.toAsync(at(0)), lost.fillAsync(0)];
  sim.inject({ call: 'read', fatal: true });
  reading.push(lost.toBytesAsync());
  const outcomes = await Promise.allSettled(reading);
  expect(outcomes.at(-1).reason).toMatchObject({ code: 'DEVICE_FAULT' });

  const restart = /restart the process/;
  for (const call of [
    () => empty([1], { device: at(1) }),
    () => lost.fill(0),
    () => lost.clone(),
    () => lost.storage.resize(0),
    () => tensor([1]).to(at(1)),
    () => synchronize(at(1)),
    () => createStream(at(1)),
  ]) {
    refuses(call, 'DEVICE_FAULT', restart);
  }
  await rejects(lost.toAsync('cpu'), 'DEVICE_FAULT', restart);
  lost.dispose();
  emptyCache();
  expect(tensor([1, 2]).to('int8').toArray()).toEqual([1, 2]);
  withStream(createStream(at(0)), () => {
    expect(tensor([1, 2]).to(at(0)).toArray()).toEqual([1, 2]);
    expect(empty([1], { pinned: true }).pinned).toBe(true);
  });
});

test('a bundle that fails between two downloads leaves none running on its slot', async () => {
  const { sim, at } = addSim();
  const fd = openSync(devNull, 'w');
  onTestFinished(() => closeSync(fd));
  const entries = range(2).map((index) => ({
    tensor: zeros([100_000], { device: at(0) }),
    position: index * 400_000,
  }));
  sim.inject({ call: 'read', after: 1 });
  await rejects(writeFrom(entries, fd), 'DEVICE_FAULT');
  for (const _ of range(8)) fromBuffer(large).to(at(1)).dispose();
  for (const index of range(2)) synchronize(at(index));
  expect(sim.hazards()).toEqual([]);
});

describe('a write that stops half way', () => {
  const source = fromBuffer(new Uint8Array(40 * MiB).fill(1));

  test('spoils its range, and only that, until it is overwritten', () => {
    const { sim, at } = addSim();
    const whole = empty([41 * MiB], { dtype: 'uint8', device: at(0) }).fill(7);
    const target = whole.slice(0, MiB);
    sim.inject({ call: 'write', after: 2 });
    refuses(() => target.copyFrom(source), 'DEVICE_FAULT', /upload/);
    refuses(() => target.select(0, 0).item(), 'DEVICE_FAULT', /upload/);
    expect(whole.select(0, 0).item()).toBe(7);

    target.slice(0, 0, MiB).fill(2);
    whole.resize([100 * MiB]);
    expect(target.select(0, 0).item()).toBe(2);
    refuses(() => target.clone(), 'DEVICE_FAULT');
    expect(target.copyFrom(source).select(0, -1).item()).toBe(1);
  });

  test('by an abort gives its reason, but one aborted before it began changes nothing', async () => {
    const { sim, at } = addSim();
    const target = empty([40 * MiB], { dtype: 'uint8', device: at(0) });
    target.copyFrom(source).fill(7);
    const controller = new AbortController();
    const { signal } = controller;
    const other = target.clone();
    const calls = [
      source.withData('write', () => {}),
      other.copyFromAsync(source, { signal }),
      source.toAsync({ device: target.device, signal }),
    ];
    controller.abort(new Error('stop'));
    const outcomes = await Promise.allSettled(calls);
    expect(outcomes.map(({ reason }) => reason)).toEqual([undefined, signal.reason, signal.reason]);
    expect(other.select(0, 0).item()).toBe(7);

    const midway = new AbortController();
    vi.spyOn(sim.copyEngine, 'write').mockImplementationOnce(() =>
      midway.abort(new Error('stop midway')),
    );
    const copying = target.copyFromAsync(source, { signal: midway.signal });
    await expect(copying).rejects.toThrow('stop midway');
    expect(() => target.toBytes()).toThrow('stop midway');
  });
});
