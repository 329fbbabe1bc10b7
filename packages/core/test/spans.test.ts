import {
  createStream,
  empty,
  fromBuffer,
  full,
  synchronize,
  tensor,
  withStream,
  zeros,
} from 'tensorferry';
import { describe, expect, test } from 'vitest';
import { predecessors } from '../src/order/operation.js';
import { Spans } from '../src/order/spans.js';
import { addSim, MiB, range, rejects, seeded } from './support.js';

const waitsOf = (sim) => sim.stats().callsByName.wait ?? 0;

describe('disjoint spans of one storage', () => {
  test('do not make streams wait for each other, and overlapping ones do', () => {
    const { sim, at } = addSim();
    const cache = zeros([64, 1024], { device: at() });
    const streams = range(3).map(() => createStream(at()));
    synchronize(at());
    for (const page of range(64)) {
      withStream(streams[page % 3], () => cache.select(0, page).fill(page));
    }
    expect(waitsOf(sim)).toBe(0);
    expect(cache.select(1, 0).toArray()).toEqual(range(64));
    expect(waitsOf(sim)).toBe(3);
    expect(sim.hazards()).toEqual([]);
  });

  test('do not wait for unfinished calls', async () => {
    const cache = zeros([2, 2]);
    const [first, second] = [cache.select(0, 0), cache.select(0, 1)];
    let open;
    const gate = new Promise((resolve) => {
      open = resolve;
    });
    const computing = first.withData('write', async (array) => array.fill(await gate));
    const whole = cache.toArrayAsync();
    expect(await Promise.race([second.toArrayAsync(), whole])).toEqual([0, 0]);
    open(7);
    await computing;
    expect((await whole).flat()).toEqual([7, 7, 0, 0]);
  });

  test('mixed with calls on all of it, leave a call only a few to follow', async () => {
    const { at } = addSim();
    const cache = zeros([1000, 1], { device: at() });
    const calls = range(1000).flatMap((page) => [
      cache.toTypedArrayAsync(),
      cache.select(0, page).fillAsync(1),
    ]);
    expect(predecessors({ reads: [], writes: [cache.storage.memory] }).length).toBeLessThan(200);
    const seen = (await Promise.all(calls)).filter((_, index) => index % 2 === 0);
    expect(seen.map((array) => array.indexOf(0))).toEqual(range(1000));
  });

  test('stay apart from an unfinished withData, however many calls are queued', async () => {
    const cache = zeros([2, 1]);
    const [first, second] = [cache.select(0, 0), cache.select(0, 1)];
    let reading;
    const computing = first.withData('read', () => reading);
    const calls = range(100).map(() => cache.withData('read', () => {}));
    reading = second.fillAsync(1).then(() => second.itemAsync());
    expect(await computing).toBe(1);
    await Promise.all(calls);
  });

  test('are told apart through data() too', async () => {
    const whole = zeros([2, MiB]);
    const borrowed = fromBuffer(whole.select(0, 1).data());
    const filling = [whole.select(0, 1).fillAsync(1), whole.select(0, 0).fillAsync(2)];
    expect(borrowed.select(0, MiB - 1).item()).toBe(1);
    await Promise.all(filling);
  });

  test('a call inside withData may reach past the span that it holds', async () => {
    const whole = tensor([1, 2, 3]);
    const seen = await whole.slice(0, 1, 2).withData('write', (array) => {
      array[0] = 9;
      return whole.toArrayAsync();
    });
    expect(seen).toEqual([1, 9, 3]);
  });

  test.each(['cpu', addSim().at()])(
    'such calls go before those that wait for the function, and keep their order, with %s',
    async (device) => {
      const whole = tensor([1, 2, 3]);
      const [first, second, third] = range(3).map((index) => whole.select(0, index));
      const holding = (value) => tensor(value, { device });
      const before = third.copyFromAsync(holding(4));
      let late;
      const lending = first.withData('write', (array) => {
        array[0] = 9;
        second.copyFromAsync(holding(5));
        late = whole.toArrayAsync();
        second.copyFromAsync(holding(6));
        return [second.item(), third.item()];
      });
      const waiting = [whole.toArrayAsync(), whole.fillAsync(0).then(() => whole.toArray())];
      expect(await Promise.all([lending, ...waiting])).toEqual([
        [6, 4],
        [9, 6, 4],
        [0, 0, 0],
      ]);
      expect(await late).toEqual([9, 5, 4]);
      await before;
    },
  );

  test('a write inside a read is refused even behind another write', async () => {
    const whole = tensor([1, 2]);
    const lending = whole.select(0, 0).withData('read', () => whole.fill(3));
    const filling = whole.fillAsync(0);
    await rejects(lending, 'INVALID_ARGUMENT', /would wait for the call whose function/);
    await filling;
  });

  test('two functions that reach for each other’s span are refused, and do not hang', async () => {
    const whole = tensor([1, 2]);
    const [first, second] = range(2).map((index) =>
      whole.slice(0, index, index + 1).withData('write', () => whole.toArrayAsync()),
    );
    await rejects(second, 'INVALID_ARGUMENT', /would wait for the call whose function/);
    expect(await first).toEqual([1, 2]);
  });
});

test('a large async download and an upload use two streams, in call order', async () => {
  const { sim, at } = addSim();
  const [onDevice, result] = [full([2 * MiB], 1, { device: at() }), empty([2 * MiB])];
  await Promise.all([result.copyFromAsync(onDevice), onDevice.copyFromAsync(full([2 * MiB], 2))]);
  expect([result.data().at(-1), onDevice.select(0, -1).item()]).toEqual([1, 2]);
  expect(sim.stats().callsByName.createStream).toBe(2);
  expect(sim.hazards()).toEqual([]);
});

test.each([50, 20_000])('Spans never reports too early a position, over %i bytes', (size) => {
  const random = seeded(size);
  const [spans, exact] = [new Spans(), new Array(size).fill(0)];
  for (const position of range(5000)) {
    const [low, from] = [random(size - 4), random(size - 4)];
    const high = low + 1 + random(4);
    spans.set(low, high, position);
    exact.fill(position, low, high);
    const latest = Math.max(...exact.slice(from, from + 4));
    if (size < 2048) expect(spans.latestIn(from, from + 4)).toBe(latest);
    else expect(spans.latestIn(from, from + 4)).toBeGreaterThanOrEqual(latest);
  }
});

test('small transfers reuse their slots only when done, with and without a cast', () => {
  const { sim, at } = addSim();
  const sources = range(100).map((index) =>
    full([3], index, { dtype: index % 2 ? 'float64' : 'float16' }),
  );
  const sent = sources.map((source) => source.to({ device: at(), dtype: 'float16' }));
  for (const source of sources) source.fill(-1);
  expect(sent.map((each) => each.toArray()[2])).toEqual(range(100));
  expect(sim.hazards()).toEqual([]);
});
