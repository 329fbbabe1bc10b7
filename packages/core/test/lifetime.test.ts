import { setImmediate } from 'node:timers/promises';
import {
  empty,
  memorySnapshot,
  memoryStats,
  recordAllocations,
  scope,
  tensor,
  unscoped,
} from 'tensorferry';
import { describe, expect, test } from 'vitest';
import { addSim, refuses, rejects } from './support.js';

const { at, sim } = addSim();
const on = { device: at(0) };

function isAlive(made) {
  try {
    made.toBytes();
    return true;
  } catch (error) {
    expect(error.code).toBe('DISPOSED');
    return false;
  }
}

describe('owners and views', () => {
  test('memory lives until its last owner goes, and views do not count', () => {
    const first = tensor([1, 2], on);
    const view = first.flip(0);
    const owners = [first.to(at(0)), first.contiguous(), first.reshape([2, 1]), view.retain()];
    view.dispose();
    first.dispose();
    first.dispose();
    refuses(() => first.toArray(), 'DISPOSED');
    for (const owner of owners) {
      expect(view.toArray()).toEqual([2, 1]);
      owner[Symbol.dispose]();
    }
    refuses(() => view.toArray(), 'DISPOSED');
    refuses(() => view.retain(), 'DISPOSED');
    expect(memoryStats(at(0)).allocated).toBe(0);
  });

  test('disposal waits for a transfer under way', async () => {
    const source = tensor([1, 2, 3], on);
    const reading = source.toArrayAsync();
    source.dispose();
    using next = tensor([7, 7, 7], on);
    expect([await reading, next.toArray()]).toEqual([
      [1, 2, 3],
      [7, 7, 7],
    ]);
    expect(sim.hazards()).toEqual([]);
  });

  test('an array from data() keeps its bytes after a dispose or a move', () => {
    const made = tensor([1, 2]);
    const beforeMove = made.data();
    made.resize([5000]).fill(3);
    const beforeDispose = made.data();
    made.dispose();
    for (const length of [2, 5000]) empty([length]).fill(9);
    expect([[...beforeMove], beforeDispose.at(-1)]).toEqual([[1, 2], 3]);
  });
});

describe('scope', () => {
  test('disposes all but what is returned or retained', () => {
    const made = {};
    const result = scope(() => {
      made.temporary = empty([1]);
      made.retained = empty([1]).retain();
      made.unscoped = unscoped(() => empty([1]));
      const cycle = { list: [empty([1])], map: new Map([['a', empty([1])]]) };
      return Object.assign(cycle, { cycle });
    });
    const tensors = [
      made.temporary,
      made.retained,
      made.unscoped,
      result.list[0],
      result.map.get('a'),
    ];
    expect(tensors.map(isAlive)).toEqual([false, true, true, true, true]);
  });

  test('what is returned passes to the enclosing scope, a view with its memory', () => {
    let inner;
    scope(() => {
      inner = scope(() => [tensor([1, 2], on).flip(0), empty([1], on)]);
      expect(inner[0].toArray()).toEqual([2, 1]);
    });
    expect(inner.map(isAlive)).toEqual([false, false]);
    expect(memoryStats(at(0)).allocated).toBe(0);
  });

  test('cleans up after a throw, blocking or async', async () => {
    const fail = () => empty([4], on).view([3]);
    refuses(() => scope(fail), 'SHAPE_MISMATCH');
    const failLater = async () => {
      await tensor([1]).toAsync(at(0));
      fail();
    };
    await rejects(scope(failLater), 'SHAPE_MISMATCH');
    expect(memoryStats(at(0)).allocated).toBe(0);
  });

  test('concurrent scopes keep apart, and one that has ended owns nothing new', async () => {
    let late;
    const slow = scope(async () => {
      const made = tensor([1]);
      await setImmediate();
      await setImmediate();
      return made.toArray();
    });
    await scope(async () => {
      late = setImmediate().then(() => empty([1]));
    });
    expect([await slow, isAlive(await late)]).toEqual([[1], true]);
  });
});

test('a snapshot names the calls that made live memory', async () => {
  recordAllocations(true);
  const makeBlocking = () => empty([1000], on);
  const makeLater = (source) => source.toAsync(at(1));
  using first = makeBlocking();
  using second = await makeLater(first);
  empty([1]).dispose();
  expect(memorySnapshot()).toEqual([
    { device: first.device, nbytes: 4096, stack: expect.stringContaining('makeBlocking') },
    { device: second.device, nbytes: 4096, stack: expect.stringContaining('makeLater') },
  ]);
  recordAllocations(false);
  expect(memorySnapshot()).toEqual([]);
});
