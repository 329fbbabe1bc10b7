import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { forEachElement, referenceCopy } from '../../../backend-sim/src/reference-copy.js';
import { allocate, emulatedDevice, makePlan, noise, runCopy } from './emulated.js';
import { copies, denseStrides, permuted } from './layouts.js';

/** The sums are rounded twice, which none of these seeded values shows. */
function reference(plan, dstBytes, dstOffset, srcBytes, srcOffset, pairs) {
  const { shape, factorDim } = plan;
  const dense = denseStrides(shape);
  const values = new Float32Array(plan.count);
  const bytes = new Uint8Array(values.buffer);
  const widening = makePlan(shape, dense, plan.srcStrides, 'float32', plan.srcDType);
  referenceCopy(widening, bytes, 0, srcBytes, srcOffset);
  const picks = shape.map((_, dim) => (dim === factorDim ? 2 : 0));
  forEachElement(
    { shape, dstStrides: dense, srcStrides: picks, dstWidth: 1, srcWidth: 1 },
    0,
    0,
    (i, pair) => {
      values[i] = values[i] * pairs[pair] + pairs[pair + 1];
    },
  );
  const narrowing = makePlan(shape, plan.dstStrides, dense, plan.dstDType, 'float32');
  referenceCopy(narrowing, dstBytes, dstOffset, bytes, 0);
}

function check(plan, { dstPhase = 0, srcPhase = 0, ...options } = {}) {
  const count = plan.shape[plan.factorDim] ?? 1;
  const place = allocate([count], [1], 8);
  const pairs = new Float32Array(place.buffer, place.offset, 2 * count);
  for (let i = 0; i < pairs.length; i++) pairs[i] = 3 * Math.sin(i + 1);
  const dst = allocate(plan.shape, plan.dstStrides, plan.dstWidth, dstPhase);
  const src = allocate(plan.shape, plan.srcStrides, plan.srcWidth, srcPhase);
  const actual = noise(dst.buffer, 1);
  const expected = actual.slice();
  const source = noise(src.buffer, 2, /float/.test(plan.srcDType) && 0xbf);
  reference(plan, expected, dst.offset, source, src.offset, pairs);
  const factors = count <= 16 ? pairs : place.address;
  const launches = runCopy(plan, dst, src, { ...options, factors });
  expect(Buffer.compare(actual, expected)).toBe(0);
  return launches.map(({ name }) => name);
}

const scaledCopies = fc
  .tuple(copies, fc.nat(20))
  .filter(([{ plan }]) => !plan.dstDType.startsWith('complex'))
  .map(([{ plan, ...rest }, pick]) => {
    const factorDim = pick === 20 ? undefined : pick % plan.shape.length;
    return { ...rest, plan: { ...plan, factorDim } };
  });

describe('random scaled copies match the reference', () => {
  test('in one launch', () => {
    const property = fc.property(scaledCopies, ({ plan, multiprocessors, ...phases }) => {
      const device = emulatedDevice({ multiprocessors });
      expect(check(plan, { ...phases, device })).toHaveLength(1);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test('cut into several launches', () => {
    const property = fc.property(scaledCopies, ({ plan, dstPhase, srcPhase }) => {
      const maxSpan = Math.ceil(plan.count / 8);
      expect(check(plan, { dstPhase, srcPhase, maxSpan }).length).toBeGreaterThan(0);
    });
    fc.assert(property, { seed: 2, numRuns: 50 });
  });
});

test.each([
  [
    'images by channel',
    [2, 3, 9216],
    [0, 2, 1],
    1,
    'float16',
    'uint8',
    'scaled_tile_uint8_to_float16',
  ],
  ['planes by channel', [2, 9216, 3], [0, 2, 1], 2, 'uint8', 'float32', 'scaled_tile_4_to_1'],
  ['pixels by channel', [9216, 3], [0, 1], 1, 'float32', 'uint8', 'scaled_tile_uint8_to_float32'],
  ['by row', [37, 1040], [0, 1], 0, 'bfloat16', 'float8_e4m3fn', 'scaled_rows_1_to_2'],
  ['by column', [37, 1040], [0, 1], 1, 'bfloat16', 'float8_e4m3fn', 'scaled_rows_1_to_2'],
  ['by long column', [5, 4400], [0, 1], 1, 'float8_e5m2', 'int8', 'scaled_rows_1_to_1'],
  ['by short column', [999, 4], [0, 1], 1, 'float32', 'float32', 'scaled_rows_4_to_4'],
  ['by odd column', [9, 2001], [0, 1], 1, 'float16', 'float16', 'scaled_tile_2_to_2'],
  ['by one number', [5004], [0], undefined, 'int16', 'float32', 'scaled_rows_4_to_2'],
  ['wide elements', [5004], [0], undefined, 'float64', 'int64', 'scaled_tile_8_to_8'],
])('scales %s', (_, shape, order, factorDim, dstDType, srcDType, kernel) => {
  const plan = { ...permuted(shape, order, dstDType, srcDType), factorDim };
  expect(check(plan)).toEqual([kernel]);
  check(plan, { dstPhase: 1, srcPhase: 3 });
});

test.each([
  ['rounds once', 1 + 2 ** -12, 1 + 2 ** -12, -1, 2 ** -11 + 2 ** -24],
  ['keeps subnormals', 2 ** -140, 0.5, 2 ** -149, 2 ** -141 + 2 ** -149],
])('the multiply-add %s', (_, value, scale, bias, expected) => {
  for (const count of [4, 5]) {
    const [dst, src] = [allocate([count], [1], 4), allocate([count], [1], 4)];
    new Float32Array(src.buffer, src.offset, count).fill(value);
    const factors = Float32Array.of(scale, bias);
    runCopy(makePlan([count], [1], [1], 'float32'), dst, src, { factors });
    expect([...new Float32Array(dst.buffer, dst.offset, count)]).toEqual(
      Array(count).fill(expected),
    );
  }
});
