import {
  cat,
  catAsync,
  copyAll,
  copyAllAsync,
  createStream,
  empty,
  fromBuffer,
  full,
  memoryStats,
  moveAll,
  moveAllAsync,
  scope,
  setMemoryLimit,
  stack,
  stackAsync,
  tensor,
  withStream,
  zeros,
} from 'tensorferry';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { addSim, MiB, range, refuses, rejects, seeded } from './support.js';

const { sim, at } = addSim({ peerAccess: false });
const bare = addSim({ without: ['copyMany', 'planStrided'] });
const PLACES = ['cpu', at(0), at(1), bare.at()];
const DTYPES = ['uint8', 'int16', 'float32', 'float64'];

/** A random view with the shape, whose elements are small integers. */
function randomView(random, shape, device, dtype) {
  const steps = shape.map(() => 1 + Number(random(4) === 0));
  const flipped = random(2) === 0 && shape.length === 2;
  const sizes = shape.map((size, dim) => size * steps[dim]);
  const count = sizes.reduce((a, b) => a * b, 1);
  const values = Uint8Array.from(range(count), () => random(100));
  const whole = tensor(values, { shape: flipped ? sizes.toReversed() : sizes, dtype, device });
  const upright = flipped ? whole.transpose(0, 1) : whole;
  const view = steps.reduce((view, step, dim) => view.slice(dim, 0, undefined, step), upright);
  return shape.length > 0 && random(5) === 0 ? view.flip(0) : view;
}

const randomShape = (random) => range(random(3)).map(() => random(7));

describe('copyAll', () => {
  test.each(range(40))('equals the copies made one by one, seed %i', (seed) =>
    scope(async () => {
      const random = seeded(seed);
      const [to, from] = [random.pick(PLACES), random.pick(PLACES)];
      const often = (usual, all) => (random(6) > 0 ? usual : random.pick(all));
      const pairs = range(30).map(() => {
        const shape = randomShape(random);
        return [
          randomView(random, shape, often(to, PLACES), often('float32', DTYPES)),
          randomView(random, shape, often(from, PLACES), often('float32', DTYPES)),
        ];
      });
      const wholeOf = (view) => view.storage.bytes();
      const expected = pairs.map(([dst, src]) => {
        const twin = wholeOf(dst).to({ device: 'cpu', copy: true });
        if (dst.numel > 0) {
          twin.bitcast(dst.dtype).asStrided(dst.shape, dst.strides, dst.offset).copyFrom(src);
        }
        return twin.toArray();
      });
      await withStream(createStream(random.pick(PLACES)), () =>
        seed % 2 ? copyAll(pairs) : copyAllAsync(pairs),
      );
      expect(pairs.map(([dst]) => wholeOf(dst).toArray())).toEqual(expected);
      expect([...sim.hazards(), ...bare.sim.hazards()]).toEqual([]);
    }),
  );

  test.each(PLACES)('takes pairs that depend on each other in order, on %s', (device) => {
    const [a, b, c] = [1, 2, 3].map((value) => full([2], value, { device }));
    copyAll([
      [b, a],
      [c, b],
      [a, tensor([7, 8])],
      [a.slice(0, 1), tensor(9)],
    ]);
    expect([a, b, c].flatMap((each) => each.toArray())).toEqual([7, 9, 1, 1, 1, 1]);
  });

  test('sees that two borrowers of one buffer overlap', () => {
    const array = Float32Array.of(1, 2, 3);
    const [a, b, c] = range(3).map((index) => fromBuffer(array.subarray(index, index + 1)));
    copyAll([
      [b, a],
      [c, fromBuffer(array).slice(0, 1, 2)],
    ]);
    expect([...array]).toEqual([1, 1, 1]);
  });

  test('refuses all for one bad pair, and names it', () => {
    const dst = zeros([2]);
    const good = [dst, full([2], 1)];
    refuses(() => copyAll([good, [dst, zeros([3])]]), 'SHAPE_MISMATCH', /pair 1/);
    refuses(() => copyAll([good, [dst]]), 'INVALID_ARGUMENT', /pair 1: expected \[dst, src\]/);
    refuses(() => copyAll(dst), 'INVALID_ARGUMENT');
    expect(dst.toArray()).toEqual([0, 0]);
  });

  test('an abort spoils only the pairs that were under way', async () => {
    const cache = zeros([4096, 1], { device: at() });
    const controller = new AbortController();
    const { write } = sim.copyEngine;
    let uploads = 0;
    const spy = vi.spyOn(sim.copyEngine, 'write').mockImplementation((...args) => {
      if (++uploads === 10) controller.abort(new Error('stop'));
      return write(...args);
    });
    onTestFinished(() => spy.mockRestore());
    const one = tensor([1]);
    const pairs = range(4096).map((page) => [cache.select(0, page), one]);
    await expect(copyAllAsync(pairs, { signal: controller.signal })).rejects.toThrow('stop');
    expect([pairs[0][0].item(), pairs[4095][0].item()]).toEqual([1, 0]);
    expect(() => cache.toBytes()).toThrow('stop');
  });

  test('copies row by row when the backend declines', () => {
    const { sim, at } = addSim();
    sim.copyEngine.copyMany = () => false;
    const parts = [tensor([[1], [2]]), tensor([[3], [4]])];
    expect(cat(parts, 1, at()).toArray().flat()).toEqual([1, 3, 2, 4]);
  });
});

describe('moveAll', () => {
  test('sends a thousand small tensors in a few transfers, each way', () => {
    const { sim, at } = addSim();
    const sources = range(1000).map((index) => full([1024], index));
    const back = moveAll(moveAll(sources, at()), 'cpu');
    expect(back.map((each) => each.data()[1023])).toEqual(range(1000));
    const { write, read, copyMany } = sim.stats().callsByName;
    expect([write, read, copyMany]).toEqual([4, 4, 8]);
  });

  test('between two devices is only queued, as one peer copy', () =>
    scope(() => {
      const parts = range(100).map((index) => full([4], index, { device: at(0) }));
      const before = { ...sim.stats().callsByName };
      const moved = moveAll(parts, at(1));
      const { read, copyPeer } = sim.stats().callsByName;
      expect([read, copyPeer]).toEqual([before.read, (before.copyPeer ?? 0) + 1]);
      expect(moved.map((part) => part.select(0, 3).item())).toEqual(range(100));
    }));

  test('keeps the kind of collection and its keys', async () => {
    const one = tensor([1]);
    const record = await moveAllAsync(Object.fromEntries([['__proto__', one]]), at());
    expect(Object.keys(record)).toEqual(['__proto__']);
    expect(moveAll(new Map([[7, one]]), 'int8').get(7).dtype).toBe('int8');
    expect(moveAll([], at())).toEqual([]);
  });

  test.each([{}, { dtype: 'int16' }])('keeps tied tensors tied, with %o', (options) => {
    const whole = tensor(range(12), { shape: [4, 3] });
    const rows = whole.slice(0, 1, 3);
    const given = [rows, rows, rows.transpose(0, 1), rows.select(1, 2).flip(0), whole.select(0, 3)];
    const moved = moveAll(given, { device: at(), ...options });
    expect(moved.map((each) => each.toArray())).toEqual(given.map((each) => each.toArray()));
    expect(moved[0].storage.nbytes).toBe(moved[0].nbytes);
    moved[0].fill(-1).dispose();
    expect(moved.slice(1).map((each) => Math.max(...each.toArray().flat()))).toEqual([
      -1, -1, -1, 11,
    ]);
  });

  test('keeps a bitcast view tied, and a tensor given twice when it is rearranged', () => {
    const words = tensor([1, 2, 3], { dtype: 'int32' });
    const [tail, bytes] = moveAll([words.slice(0, 1), words.bitcast('uint8').slice(0, 1, 6)], at());
    tail.fill(258);
    expect(bytes.toArray()).toEqual([0, 0, 0, 2, 1]);
    const turned = zeros([2, 3]).transpose(0, 1);
    const [a, b] = moveAll([turned, turned], { memoryFormat: 'contiguous' });
    expect([a.isContiguous(), a.storage === b.storage]).toEqual([true, true]);
  });

  test('shares what needs no change, even if that is disposed meanwhile', async () => {
    const whole = tensor(range(4), { device: at() });
    const moving = moveAllAsync([whole.slice(0, 1), whole.slice(0, 2), tensor([5])], at());
    whole.dispose();
    const moved = await moving;
    expect(moved.map((each) => each.toArray())).toEqual([[1, 2, 3], [2, 3], [5]]);
    expect(moved[1].storage).toBe(whole.storage);
  });

  test('leaves nothing behind when memory runs out, or on an abort, or after its scope', async () => {
    const { at } = addSim();
    const sources = range(3).map(() => empty([4 * MiB], { dtype: 'uint8' }));
    scope(() => void moveAll(sources, at()));
    const controller = new AbortController();
    const aborted = moveAllAsync(sources, { device: at(), signal: controller.signal });
    controller.abort();
    await expect(aborted).rejects.toThrow(/aborted/);
    await moveAllAsync([], at());
    setMemoryLimit(at(), 10 * MiB);
    refuses(() => moveAll(sources, at()), 'OUT_OF_MEMORY');
    await rejects(moveAllAsync(sources, at()), 'OUT_OF_MEMORY');
    expect(memoryStats(at()).allocated).toBe(0);
  });

  test('names the tensor that it refuses', () => {
    refuses(() => moveAll({ a: zeros([1]), b: 2 }, 'cpu'), 'INVALID_ARGUMENT', /tensor 'b'/);
    refuses(() => moveAll(new Set(), 'cpu'), 'INVALID_ARGUMENT', /array, Map or record/);
    refuses(() => moveAll([empty([1], { device: 'meta' })], 'cpu'), 'NO_DATA');
  });
});

const joined = (arrays, dim) =>
  dim === 0
    ? arrays.flat()
    : arrays[0].map((_, index) =>
        joined(
          arrays.map((array) => array[index]),
          dim - 1,
        ),
      );

describe('cat and stack', () => {
  test.each(range(40))('equal nested arrays joined, seed %i', (seed) =>
    scope(async () => {
      const random = seeded(seed);
      const shape = range(1 + random(3)).map(() => 1 + random(4));
      const target = { device: random.pick(PLACES), dtype: random.pick(DTYPES) };
      const from = random.pick(PLACES);
      const make = (shape) => randomView(random, shape, from, random.pick(DTYPES));
      const dim = random(shape.length);
      const parts = range(5).map(() => make(shape.with(dim, random(4))));
      const result = await (seed % 2 ? cat : catAsync)(parts, dim, target);
      expect(result.toArray()).toEqual(
        joined(
          parts.map((part) => part.toArray()),
          dim,
        ),
      );

      const layers = range(4).map(() => make(shape));
      const depth = random(shape.length + 1);
      const stacked = await (seed % 2 ? stack : stackAsync)(
        layers,
        depth - shape.length - 1,
        target,
      );
      expect(range(4).map((index) => stacked.select(depth, index).toArray())).toEqual(
        layers.map((layer) => layer.toArray()),
      );
      expect([...sim.hazards(), ...bare.sim.hazards()]).toEqual([]);
    }),
  );

  test('a source that nothing else holds outlives a collection forced by an earlier call', async () => {
    const { at } = addSim();
    const growing = zeros([4 * MiB], { device: at() });
    const earlier = [growing.toBytesAsync(), growing.resizeAsync([8 * MiB])];
    function* parts() {
      yield full([4 * MiB], 1, { device: at() });
      // Room to grow only if the first part is freed.
      setMemoryLimit(at(), memoryStats(at()).allocated + 24 * MiB);
      yield growing.narrow(0, 0, 1);
    }
    const joined = cat(parts(), 0, 'cpu');
    const [, { reason }] = await Promise.allSettled(earlier);
    expect([reason?.code, joined.select(0, 0).item()]).toEqual(['OUT_OF_MEMORY', 1]);
  });

  test('cat keeps channels_last when all have it, and always copies', () => {
    const image = zeros([1, 3, 2, 2], { memoryFormat: 'channels_last' });
    expect(cat([image, image]).isContiguous('channels_last')).toBe(true);
    expect(cat([image, image.contiguous()]).isContiguous()).toBe(true);
    expect(cat([image]).storage).not.toBe(image.storage);
  });

  test('they refuse what they would have to guess', () => {
    refuses(() => cat([zeros([2])], 'cpu'), 'INVALID_ARGUMENT', /\(tensors, dim, target\)/);
    refuses(() => cat([zeros([2])], 0, 'cpu', 'float16'), 'INVALID_ARGUMENT', /unexpected/);
    const row = zeros([1, 2]);
    refuses(() => cat([]), 'INVALID_ARGUMENT', /no tensors/);
    refuses(() => cat([tensor(1)]), 'INVALID_ARGUMENT', /use stack/);
    refuses(() => cat([row, row], 2), 'INVALID_ARGUMENT');
    refuses(() => cat([row, zeros([1, 1])]), 'SHAPE_MISMATCH', /tensor 1 \[1, 1\]/);
    refuses(() => stack([row, zeros([2])]), 'SHAPE_MISMATCH');
    refuses(() => cat([row, row.to('int8')]), 'INVALID_ARGUMENT', /name the result's dtype/);
    refuses(() => cat([row, row.to(at())]), 'INVALID_ARGUMENT', /name the result's device/);
  });
});

describe.each(['cpu', at(), bare.at()])('a batch with a scale and a bias, to %s', (device) => {
  const frames = range(20).map((index) => tensor(Uint8Array.of(index, 100)));
  const twenty = range(20).map((index) => index + 1);

  test.each([
    ['one number', { scale: 0.5, bias: 1 }],
    ['values along another dimension', { scale: [2, 3], bias: [0.25, -1] }],
    ['values along the joined one', { scale: twenty, bias: tensor([7]) }],
    ['a tensor along the joined one', { bias: tensor(twenty, { device: at(1) }), dim: 0 }],
  ])('equals joining and then scaling, with %s', async (_, options) => {
    const expected = stack(frames).to(options).toArray();
    expect(stack(frames, 0, { device, ...options }).toArray()).toEqual(expected);
    const halves = [stack(frames.slice(0, 18)), stack(frames.slice(18), 0, device)];
    expect((await catAsync(halves, 0, { device, ...options })).toArray()).toEqual(expected);
  });

  test('scales every tensor of moveAll, also one that keeps its dtype', () => {
    const whole = tensor([1, 2, 3], { device });
    const moved = moveAll([whole.slice(0, 0, 2), whole.slice(0, 1)], { scale: [10, 100] });
    expect(moved.flatMap((each) => each.toArray())).toEqual([10, 200, 20, 300]);
  });
});
