// The arithmetic, on every route, is the conformance suite's to check.
import {
  cat,
  createStream,
  empty,
  emptyCache,
  fromBuffer,
  full,
  memoryStats,
  moveAll,
  scope,
  stack,
  stackAsync,
  tensor,
  withStream,
  zeros,
} from 'tensorferry';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { addSim, MiB, range, refuses, rejects } from './support.js';

const { sim, at } = addSim({ peerAccess: false });
const released = addSim({ without: ['planScaled'] });
const PLACES = ['cpu', at(), released.at()];
const ones = (shape, options) => full(shape, 1, options);
const callsOf = (name) => sim.stats().callsByName[name] ?? 0;

afterEach(() => {
  vi.restoreAllMocks();
  expect([...sim.hazards(), ...released.sim.hazards()]).toEqual([]);
});

describe('options', () => {
  test.each([
    ['an array', { scale: [2, 3, 4] }],
    ['a typed array', { scale: Int8Array.of(2, 3, 4) }],
    ['a dim from the end', { scale: [2, 3, 4], dim: -2 }],
    ['a tensor of another dtype', { scale: tensor([4, 3, 2], { dtype: 'bfloat16' }).flip(0) }],
    ['a broadcast shape', { bias: tensor([[1], [2], [3]], { device: at(1) }) }],
    ['one value beside several', { scale: tensor(2), bias: [0, 1, 2] }],
  ])('%s', (_, options) => {
    const rows = ones([3, 2]).to(options).toArray();
    expect(rows).toEqual([2, 3, 4].map((value) => [value, value]));
  });

  test("a tensor's shape settles the dimension of a plain bias", () => {
    const options = { scale: tensor([[2], [3]]), bias: [10, 20] };
    expect(ones([2, 2]).to(options).select(1, 0).toArray()).toEqual([12, 23]);
  });

  test('an absent bias keeps -0, and a bias of 0 does not', () => {
    expect(tensor([-0]).to({ scale: 2 }).item()).toBe(-0);
    expect(tensor([-0]).to({ scale: 2, bias: 0 }).item()).toBe(0);
  });

  test.each([
    ['uint8', 'float32'],
    ['bool', 'float32'],
    ['float8_e4m3fn', 'float32'],
    ['float16', 'float16'],
    ['float64', 'float64'],
  ])('%s becomes %s', (dtype, result) => {
    const scaled = ones([1], { dtype }).to({ scale: 0.5 });
    expect([scaled.dtype, scaled.item()]).toEqual([result, 0.5]);
  });

  test('undefined factors mean a plain copy', () => {
    const x = ones([2], { dtype: 'int64' });
    expect(x.to({ scale: undefined, bias: undefined }).storage).toBe(x.storage);
  });

  test.each([
    [{ scale: [1, 2, 3] }, 'INVALID_ARGUMENT', /dimensions 1 and 2 of \[2, 3, 3\].*\{ dim \}/],
    [{ bias: [1, 2, 3, 4] }, 'SHAPE_MISMATCH', /bias has 4 values, which fit no dimension/],
    [{ scale: [1, 2], bias: [1, 2, 3] }, 'SHAPE_MISMATCH', /bias has 3 values for dimension 0/],
    [{ scale: ones([3, 1]), dim: 2 }, 'SHAPE_MISMATCH', /along dimension 1, not 2/],
    [{ scale: ones([3, 3]) }, 'SHAPE_MISMATCH', /not along one dimension/],
    [{ scale: 2, dim: 3 }, 'INVALID_ARGUMENT', /no dimension 3/],
    [{ dim: 0 }, 'INVALID_ARGUMENT', /pass one of them/],
    [{ scale: '2' }, 'INVALID_ARGUMENT', /scale must be a number/],
    [{ scale: null }, 'INVALID_ARGUMENT', /scale must be a number/],
    [{ scale: new BigInt64Array(2) }, 'INVALID_ARGUMENT', /scale must be a number/],
    [{ bias: [1, undefined] }, 'INVALID_ARGUMENT', /bias\[1\] must be a number/],
    [{ scale: zeros([2], { dtype: 'complex64' }) }, 'UNSUPPORTED', /scale is complex64/],
    [{ scale: empty([2], { device: 'meta' }) }, 'NO_DATA', /meta/],
    [{ sacle: 2 }, 'INVALID_ARGUMENT', /unknown option/],
  ])('refusal %#', async (options, code, message) => {
    const [dst, src] = [zeros([2, 3, 3]), ones([2, 3, 3])];
    refuses(() => dst.copyFrom(src, options), code, message);
    refuses(() => src.to(options), code, message);
    await rejects(dst.copyFromAsync(src, options), code, message);
    await rejects(src.toAsync(options), code, message);
    expect(new Set(dst.toTypedArray())).toEqual(new Set([0]));
  });

  test('complex and opaque dtypes are refused', () => {
    refuses(() => ones([2]).to({ dtype: 'complex64', scale: 2 }), 'UNSUPPORTED', /complex64/);
    const opaque = empty([2], { dtype: 'float8_e8m0fnu' });
    refuses(() => opaque.copyFrom(opaque, { scale: 2 }), 'UNSUPPORTED', /float8_e8m0fnu/);
  });
});

describe.each(PLACES)('on %s', (device) => {
  test.each([3, 40])('%i factors are read in call order', async (count) => {
    const [array, scale] = [range(count), tensor(range(count), { device })];
    const [src, dst] = [ones([count], { device }), empty([count], { device })];
    const earlier = scale.withSegmentAsync('read', () => {});
    const stream = createStream(device);
    const work = [
      withStream(stream, () => scale.fillAsync(2)),
      dst.copyFromAsync(src, { scale, bias: array }),
      withStream(stream, () => scale.fillAsync(7)),
    ];
    array.fill(-1);
    scale.dispose();
    await Promise.all([earlier, ...work]);
    expect(dst.toArray()).toEqual(range(count).map((index) => 2 + index));
  });

  test('a scale may be part of the destination', () => {
    const x = tensor(range(40), { device }).view([2, 20]);
    x.copyFrom(x, { scale: x.select(0, 0) });
    expect(x.select(0, 1).toArray()).toEqual(range(20).map((i) => i * (i + 20)));
  });

  test.each([0, 1, 2])('stack and cat scale along dimension %i of the result', async (dim) => {
    const frames = range(20).map((i) => full([18, 2], i, { device: i % 2 ? device : 'cpu' }));
    const plain = stack(frames, 0, 'cpu');
    const options = { device, dim, scale: range(plain.shape[dim]), bias: tensor(1, { device }) };
    const expected = plain.to({ ...options, device: 'cpu' }).toArray();
    expect(stack(frames, 0, options).toArray()).toEqual(expected);
    expect((await stackAsync(frames, 0, options)).toArray()).toEqual(expected);
    const halves = [plain.slice(0, 0, 3), plain.slice(0, 3).to(device)];
    expect(cat(halves, 0, options).toArray()).toEqual(expected);
  });

  test('moveAll scales each of two views that overlap', () => {
    const whole = tensor([1, 2, 3], { dtype: 'uint8' });
    const views = [whole.slice(0, 0, 2), whole.slice(0, 1)];
    const parted = moveAll(views, { device, scale: [1, 10] });
    expect(parted.map((each) => each.toArray())).toEqual([
      [1, 20],
      [2, 30],
    ]);
  });
});

describe('routes', () => {
  test('an upload sends the narrow dtype, and the device scales it', () => {
    const write = vi.spyOn(sim.copyEngine, 'write');
    const images = fromBuffer(new Uint8Array(2 * 4 * 4 * 3), { shape: [2, 4, 4, 3] });
    const before = callsOf('scaledCopy');
    images.permute(0, 3, 1, 2).to({ device: at(), memoryFormat: 'contiguous', scale: [1, 2, 3] });
    expect(write.mock.calls.map(([, span]) => span.nbytes)).toEqual([images.nbytes]);
    expect(callsOf('scaledCopy') - before).toBe(1);
  });

  test('many scales on the device never visit the host, and leave nothing behind', () => {
    const [reads, { allocated }] = [callsOf('read'), memoryStats(at())];
    scope(() => void ones([20, 2], { device: at() }).to({ scale: ones([20], { device: at() }) }));
    expect(callsOf('read')).toBe(reads);
    expect(memoryStats(at()).allocated).toBeLessThanOrEqual(allocated);
  });

  test('a backend without planScaled is never given a scaled plan', () => {
    const planStrided = vi.spyOn(released.sim.copyEngine, 'planStrided');
    const x = ones([4, 5], { device: released.at() }).slice(1, 0, 2);
    expect(x.to({ device: 'cpu', memoryFormat: 'contiguous', scale: 2 }).toArray()[0][0]).toBe(2);
    expect(planStrided.mock.calls.map(([, plan]) => plan.isScaled)).toEqual([false]);
  });

  test.each([0, 1])('the fallback keeps its place along dimension %i between windows', (dim) => {
    const bare = addSim({ without: ['planScaled', 'planStrided'] }).at();
    const scale = Float32Array.from(range(1500));
    const x = ones([1500, 1500]).to(bare).to({ scale, dim }).to('cpu');
    expect(x.select(1 - dim, -1).toTypedArray()).toEqual(scale);
  });

  test('scaling in place sets only a piece aside', () => {
    const x = ones([40, MiB / 4]);
    emptyCache('cpu');
    const { reserved } = memoryStats('cpu');
    x.flip(0).copyFrom(x.flip(0), { scale: range(40) });
    expect(memoryStats('cpu').reserved - reserved).toBeLessThan(x.nbytes);
    expect(x.select(1, -1).toArray()).toEqual(range(40).reverse());
  });
});
