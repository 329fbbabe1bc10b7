import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { forEachElement } from '../../../backend-sim/src/reference-copy.js';
import { planScaled, planStrided } from '../../src/kernels/index.js';
import { CAST_DTYPES } from '../../src/kernels/layout.js';
import { check } from './check.js';
import { allocate, emulatedDevice, makePlan, noise, runCopy } from './emulated.js';
import { copies, permuted } from './layouts.js';

describe('random copies match the reference', () => {
  test('in one launch', () => {
    const property = fc.property(copies, ({ plan, multiprocessors, ...phases }) => {
      expect(check(plan, { ...phases, device: emulatedDevice({ multiprocessors }) })).toHaveLength(
        1,
      );
    });
    fc.assert(property, { seed: 1, numRuns: 600 });
  });

  test('cut into several launches', () => {
    const property = fc.property(copies, ({ plan, dstPhase, srcPhase }) => {
      const maxSpan = Math.ceil(plan.count / 8);
      expect(check(plan, { dstPhase, srcPhase, maxSpan }).length).toBeGreaterThan(0);
    });
    fc.assert(property, { seed: 2, numRuns: 100 });
  });
});

describe.each([
  ['a flat cast with a tail', [5003], [0], 'float32', 'float16', 'rows_cast_2_to_4'],
  ['a swap around long rows', [3, 9, 5, 128], [0, 2, 1, 3], 'float16', 'float16', 'rows_keep_16'],
  ['a swap around short rows', [70, 90, 4], [1, 0, 2], 'float16', 'float16', 'tile_keep_8'],
  ['a transpose of bytes', [256, 384], [1, 0], 'uint8', 'uint8', 'tile_keep_1'],
  ['a transpose of odd sizes', [128, 613], [1, 0], 'float32', 'float32', 'transpose_keep_4'],
  ['a transpose of odd bytes', [128, 1501], [1, 0], 'uint8', 'uint8', 'transpose_keep_1'],
  ['a transpose of odd halves', [131, 701], [1, 0], 'float16', 'float16', 'transpose_keep_2'],
  ['a transpose of odd doubles', [45, 515], [1, 0], 'float64', 'int8', 'tile_cast_1_to_8'],
  ['a change of sign', [5008], [0], 'int16', 'uint16', 'rows_keep_16'],
  ['images to planes', [2, 3, 9216], [0, 2, 1], 'float16', 'uint8', 'tile_uint8_to_float16'],
  ['planes to images', [2, 9216, 3], [0, 2, 1], 'uint8', 'float32', 'tile_cast_4_to_1'],
  ['six reversed axes', Array(6).fill(6), [5, 4, 3, 2, 1, 0], 'int32', 'int32', 'transpose_keep_4'],
])('%s', (_, shape, order, dstDType, srcDType, kernel) => {
  const plan = permuted(shape, order, dstDType, srcDType);

  test(`runs as ${kernel}`, () => expect(check(plan)).toEqual([kernel]));

  test('works at other alignments', () => {
    for (const [dstPhase, srcPhase] of [
      [1, 0],
      [0, 3],
      [2, 2],
      [7, 13],
    ])
      check(plan, { dstPhase, srcPhase });
  });
});

test('one element is copied', () => {
  for (const dtype of CAST_DTYPES) check(makePlan([1], [1], [1], dtype, 'int16'), { srcPhase: 1 });
});

test('very long rows are done in bands', () => {
  const plan = makePlan([2, 270_001], [270_001, 1], [40, 100], 'uint8');
  expect(check(plan)).toEqual(['tile_keep_1']);
});

test('short rows with gaps between them are left to tiles, which prefetch', () => {
  const plan = makePlan([2000, 13], [19, 1], [1, 2000], 'int64');
  expect(check(plan, { dstPhase: 1 })).toEqual(['tile_keep_8']);
});

test('a launch is reused only for the same copy', () => {
  const device = emulatedDevice();
  const plan = permuted([40, 64], [1, 0], 'float16', 'uint8');
  const launch = planStrided(device, plan);
  expect(planStrided(device, { ...plan })).toBe(launch);
  expect(planStrided(emulatedDevice(), plan)).not.toBe(launch);
  expect(planScaled(device, { ...plan, factorDim: undefined })).not.toBe(launch);
  const others = [{ dstDType: 'bfloat16' }, { srcDType: 'int8' }, { shape: [39, 64] }];
  for (let i = 1; i < 1000; i++) others.push({ srcStrides: [1, 40 + i] });
  for (const other of others) {
    const again = planStrided(device, plan);
    expect(planStrided(device, { ...plan, ...other })).not.toBe(again);
  }
});

test('more axes than a launch can take are split over several', () => {
  const shape = Array(21).fill(2);
  const order = [...shape.keys()].reverse();
  const device = emulatedDevice({ multiprocessors: 10_000 });
  expect(check(permuted(shape, order, 'complex128'), { device })).toHaveLength(2);
});

test('one planned copy serves addresses of any alignment', () => {
  const plan = permuted([40, 64], [0, 1], 'uint8');
  const launch = planStrided(emulatedDevice(), plan);
  for (const phase of [0, 1, 4, 1, 0]) {
    const dst = allocate(plan.shape, plan.dstStrides, 1, phase);
    const src = allocate(plan.shape, plan.srcStrides, 1);
    const expected = noise(src.buffer, phase).subarray(src.offset, src.offset + src.span);
    launch(dst.address, src.address, 0);
    expect(new Uint8Array(dst.buffer, dst.offset, dst.span)).toEqual(expected);
  }
});

describe('beyond 32 bits', () => {
  // The pages between the elements are never touched, so they cost no memory.
  test.each([
    ['rows', [3, 64], [2 ** 31 + 16, 1], [-(2 ** 31) - 32, 1]],
    ['tiles', [3, 3, 37], [2 ** 31 + 5, 41, 1], [1, -(2 ** 31) - 7, 3]],
    ['a grid of tiles', [3, 20_000], [2 ** 31 + 1, 1], [2 ** 31 + 30_001, -1]],
  ])('offsets of %s', (_, shape, dstStrides, srcStrides) => {
    const plan = makePlan(shape, dstStrides, srcStrides, 'uint8');
    const [dst, src] = [allocate(shape, dstStrides, 1), allocate(shape, srcStrides, 1)];
    const [to, from] = [new DataView(dst.buffer), new DataView(src.buffer)];
    const [expected, actual] = [[], []];
    forEachElement(plan, dst.offset, src.offset, (_, at) => {
      expected.push(1 + (expected.length % 251));
      from.setUint8(at, expected.at(-1));
    });
    runCopy(plan, dst, src);
    forEachElement(plan, dst.offset, src.offset, (at) => actual.push(to.getUint8(at)));
    expect(actual).toEqual(expected);
  });

  test.each([
    ['a flat cast', permuted([2 ** 33 + 5], [0], 'float16', 'uint8')],
    ['a transpose', permuted([70_001, 90_001], [1, 0], 'uint8')],
    ['32 reversed axes', permuted(Array(32).fill(2), [...Array(32).keys()].reverse(), 'uint8')],
  ])('%s takes few launches', (_, plan) => {
    const device = emulatedDevice({ run: false });
    planStrided(device, plan)(0, 2 ** 40, 0);
    expect(device.launches.length).toBeGreaterThan(plan.count / 2 ** 31);
    expect(plan.count / device.launches.length).toBeGreaterThanOrEqual(2 ** 22);
  });
});

test.each([
  permuted([256, 1024], [1, 0], 'float32'),
  permuted([8, 3, 50176], [0, 2, 1], 'float16', 'uint8'),
  permuted([2 ** 20], [0], 'float16', 'uint8'),
])('a chunk of 1 MiB gives every multiprocessor work: $shape', (plan) => {
  const device = emulatedDevice({ multiprocessors: 132, run: false });
  planStrided(device, plan)(0, 2 ** 40, 0);
  expect(device.launches[0].blocks).toBeGreaterThanOrEqual(128);
});
