import { referenceCopy } from '@tensorferry/backend-sim';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { costOf } from '../src/cost.js';
import { INSTRUCTION_SETS } from '../src/settings.js';
import { tileCopy } from '../src/tiling.js';
import { canCast, planOf, randomLayout, spanOf, WIDTHS } from './layouts.js';
import { allocate, firstDifference, host, hostWith } from './rig.js';

const GUARD = 128;

/** Repeats only after a prime number of bytes, and holds no NaN in any dtype. */
const pattern = Uint8Array.from({ length: 65_521 }, (_, i) => (((i * i) % 65_521) >> 3) & 0xbf);

const builds = INSTRUCTION_SETS.map((name) => ({
  name,
  loops: hostWith({ TENSORFERRY_CPU_ISA: name }),
}));
const runsHere = ({ name, loops }) => loops.describe().devices[0].includes(name);

/** The source has a buffer of its exact size, so that AddressSanitizer sees any read past it. */
function expectReferenceResult(plan, { skew = 0, source = pattern, tidy = () => {} } = {}) {
  const from = spanOf(plan.shape, plan.srcStrides, plan.srcWidth);
  const to = spanOf(plan.shape, plan.dstStrides, plan.dstWidth);
  const src = Buffer.from(new ArrayBuffer(skew + from.nbytes), skew).fill(source);
  const expected = new Uint8Array(skew + to.nbytes + 2 * GUARD).fill(0x5a);
  referenceCopy(plan, expected, skew + GUARD, src, from.origin);
  tidy(expected);
  for (const { name, loops } of builds.filter(runsHere)) {
    const actual = new Uint8Array(expected.length).fill(0x5a);
    const dstAddress = host.memory.addressOf(actual.buffer) + skew + GUARD;
    const srcAddress = host.memory.addressOf(src.buffer) + skew + from.origin;
    loops.planCopy(plan)(dstAddress, srcAddress)?.wait();
    tidy(actual);
    const label = `${name}, ${plan.dstDType} from ${src.length} bytes`;
    expect(firstDifference(actual, expected), label).toBeUndefined();
  }
}

/** A NaN's sign and payload are unspecified: each float's width, and its largest other magnitude. */
const NAN_ABOVE = {
  float8_e4m3fn: [1, 0x7en],
  float8_e5m2: [1, 0x7cn],
  float16: [2, 0x7c00n],
  bfloat16: [2, 0x7f80n],
  float32: [4, 0x7f800000n],
  complex64: [4, 0x7f800000n],
  float64: [8, 0x7ff0000000000000n],
  complex128: [8, 0x7ff0000000000000n],
};

function unifyNaNs(dtype, bytes) {
  if (!(dtype in NAN_ABOVE)) return;
  const [width, largest] = NAN_ABOVE[dtype];
  for (let at = 0; at < bytes.length; at += width) {
    const top = bytes[at + width - 1] & 0x7f;
    if (top < 0x7c) continue;
    const lower = bytes.subarray(at, at + width - 1);
    const magnitude = lower.reduceRight((bits, byte) => bits * 256n + BigInt(byte), BigInt(top));
    if (magnitude > largest) bytes.fill(0xff, at, at + width);
  }
}

/** Every pattern of the top 16 bits, with lower bits that are zero, nearly zero and nearly full. */
function inputsOf(width) {
  if (width === 1) return Uint8Array.from({ length: 256 }, (_, i) => i);
  const tails =
    width === 2
      ? [[0, 0]]
      : [
          [0, 0],
          [1, 0],
          [0xff, 0xff],
        ];
  const bytes = new Uint8Array(tails.length * 65_536 * width);
  let at = 0;
  for (const [lowest, others] of tails) {
    for (let top = 0; top < 65_536; top++, at += width) {
      bytes.fill(others, at, at + width)[at] = lowest;
      bytes.set([top & 0xff, top >> 8], at + width - 2);
    }
  }
  return bytes;
}

const STREAMED = {
  'flat, unaligned': { shape: [3_200_001], from: 'float64' },
  'flat cast': { shape: [4_300_001], from: 'float64', to: 'float32' },
  'cast in two steps': { shape: [2_900_001], from: 'float16', to: 'complex128' },
  fill: { shape: [3_200_003], from: 'complex128', srcSteps: [0] },
  rows: { shape: [1101, 1503], from: 'complex128', srcGaps: [0, 9], dstGaps: [0, 3] },
  transpose: { shape: [2101, 2011], order: [1, 0] },
  'casting transpose': { shape: [2001, 1911], order: [1, 0], from: 'uint8', to: 'float64' },
  deinterleave: { shape: [9, 3, 150_001], order: [0, 2, 1], from: 'uint8', to: 'int64' },
  interleave: { shape: [7, 110_001, 3], order: [0, 2, 1], from: 'float64' },
  'swap around a short run': { shape: [401, 307, 36], order: [1, 0, 2] },
  'reversed dimensions': {
    shape: Array(6).fill(11),
    order: [5, 4, 3, 2, 1, 0],
    from: 'complex128',
  },
};

const DIRECT = {
  'evenly spaced rows': { shape: [301, 1003], order: [1, 0], from: 'uint8', dstGaps: [0, 5] },
  'rows that run backwards': { shape: [1820, 9], order: [1, 0], srcSteps: [-1, 1] },
  'unevenly spaced rows': { shape: [9, 50, 7, 14], order: [3, 1, 0, 2], from: 'int16' },
  'a last tile narrower than a vector': { shape: [500, 1089], order: [1, 0], from: 'float64' },
  cells: { shape: [140, 107, 36], order: [1, 0, 2] },
};
const costFor = (plan) => costOf(plan, tileCopy(plan), 0);

test.for(builds)('the tests below cover the $name loops', (build, { skip }) => {
  skip(!runsHere(build), `this processor has no ${build.name}`);
  expect(build.loops.describe().devices[0]).toMatch(`, ${build.name}, `);
});

test('random layouts around the edges of tiles', () => {
  fc.assert(
    fc.property(randomLayout(60_000), fc.constantFrom(0, 1, 8), (layout, skew) =>
      expectReferenceResult(planOf(layout), { skew }),
    ),
    { seed: 1, numRuns: 1000 },
  );
});

test.for(['uint8', 'int16', 'float32', 'int64'])('every small transpose of %s', (from) => {
  for (let few = 2; few <= 18; few++) {
    for (const many of [15, 16, 17, 33, 67, 130, 259, 2051, 4100]) {
      expectReferenceResult(planOf({ shape: [few, many], order: [1, 0], from }));
      expectReferenceResult(planOf({ shape: [many, few], order: [1, 0], from }));
    }
  }
});

test.for(Object.keys(STREAMED))('streamed: %s', (kind) => {
  const plan = planOf(STREAMED[kind]);
  expect(costFor(plan).outgrowsCache).toBe(true);
  expectReferenceResult(plan, { skew: kind.length % 4 === 0 ? 8 : 3 });
});

test.for(Object.keys(DIRECT))('packed straight into the destination: %s', (kind) => {
  const plan = planOf(DIRECT[kind]);
  expect(costFor(plan).isDirect).toBe(true);
  expectReferenceResult(plan, { skew: 3 });
});

test.for([1024, 1025, 512])('rows of %i floats share cache sets, so stop in a tile', (columns) => {
  expect(costFor(planOf({ shape: [500, columns], order: [1, 0] })).isDirect).toBe(false);
});

test.for([2, 3, 5])('tiles that share their offsets, with %i at both ends', (few) => {
  expectReferenceResult(planOf({ shape: [few, 50_001, few], order: [2, 1, 0], from: 'int16' }));
});

test('20 dimensions', () => {
  const order = Array.from({ length: 20 }, (_, i) => (i * 7) % 20);
  expectReferenceResult(planOf({ shape: Array(20).fill(2), order, from: 'int16' }), { skew: 3 });
});

test.for(Object.keys(WIDTHS))('every cast from %s, for all of its top 16 bits', (from) => {
  const source = inputsOf(from.startsWith('complex') ? WIDTHS[from] / 2 : WIDTHS[from]);
  const shape = [source.length / WIDTHS[from]];
  for (const to of Object.keys(WIDTHS).filter((to) => to !== from && canCast(from, to))) {
    const tidy = (bytes) => unifyNaNs(to, bytes);
    expectReferenceResult(planOf({ shape, from, to }), { source, tidy });
  }
});

test.for(Object.keys(WIDTHS))('every cast from %s, at lengths around its blocks', (from) => {
  const values = Int32Array.from({ length: 140 }, (_, i) => (i < 100 ? i * 7 : -(3 ** (i % 20))));
  const source = new Uint8Array(values.length * WIDTHS[from]);
  const filling = planOf({ shape: [values.length], from: 'int32', to: from });
  referenceCopy(filling, source, 0, new Uint8Array(values.buffer), 0);
  for (const to of Object.keys(WIDTHS).filter((to) => canCast(from, to))) {
    for (const length of [1, 7, 8, 9, 15, 17, 31, 33, 63, 65, 140, 1100]) {
      expectReferenceResult(planOf({ shape: [length], from, to }), { source, skew: length % 3 });
    }
  }
});

test('no tile outgrows the buffers of the loops', () => {
  fc.assert(
    fc.property(randomLayout(2 ** 40), (layout) => {
      const plan = planOf(layout);
      const { rowBlock, columnBlock, cell } = tileCopy(plan);
      const tileBytes = rowBlock * columnBlock * cell * Math.max(plan.dstWidth, plan.srcWidth);
      expect(tileBytes).toBeLessThanOrEqual(256 * 1024);
      expect(rowBlock).toBeLessThanOrEqual(2048);
    }),
    { seed: 2, numRuns: 20_000 },
  );
});

test('copies more than 2^32 elements', ({ skip }) => {
  const [rows, columns] = [65_537, 65_536];
  skip(host.memory.info().free < 6 * 2 ** 30, 'needs 6 GiB of memory');
  const dst = host.memory.allocate(rows * columns);
  const src = allocate(rows);
  src.bytes.set(pattern);
  src.bytes[rows - 1] = 77;
  const plan = planOf({ shape: [rows, columns], from: 'uint8', srcSteps: [1, 0] });
  host.planCopy(plan)(dst.address, src.address).wait();
  for (const row of [0, 1000, 32_768, 65_535, 65_536]) {
    const bytes = host.memory.view(dst.address + row * columns, columns);
    expect(new Set(bytes)).toEqual(new Set([src.bytes[row]]));
  }
  host.memory.free(dst);
});

test('random layouts, scaled along any dimension', () => {
  const anyDim = fc.option(fc.nat(), { nil: undefined });
  fc.assert(
    fc.property(randomLayout(60_000), anyDim, (layout, pick) => {
      const { shape } = layout;
      const plan = planOf({ ...layout, from: 'uint8', to: layout.to ? 'int32' : 'float32' });
      expectScaled({ ...plan, factorDim: pick === undefined ? pick : pick % shape.length });
    }),
    { seed: 3, numRuns: 400 },
  );
});

test.for([
  ['images', { shape: [3, 3, 600_001], order: [0, 2, 1] }, 1],
  ['groups', { shape: [170_001, 33] }, 0],
  ['columns', { shape: [70, 80_001], srcGaps: [0, 5] }, 1],
])('large and scaled: %s', ([, layout, factorDim]) => {
  expectScaled({ ...planOf({ ...layout, from: 'uint8', to: 'float64' }), factorDim });
});

/** From bytes, by small whole numbers, so that the arithmetic is exact. */
function expectScaled(plan) {
  const { shape, srcStrides, dstStrides, factorDim } = plan;
  const pairs = Float32Array.from({ length: 2 * (shape[factorDim] ?? 1) }, (_, i) => (i % 251) + 2);
  const from = spanOf(shape, srcStrides, 1);
  const src = Buffer.from(new ArrayBuffer(from.nbytes)).fill(pattern);
  const Type = { int32: Int32Array, float32: Float32Array, float64: Float64Array }[plan.dstDType];
  const expected = new Type(spanOf(shape, dstStrides, 1).nbytes);
  const walk = (dim, to, at, pair) => {
    if (dim === shape.length) expected[to] = src[at] * pairs[pair] + pairs[pair + 1];
    for (let i = 0; i < shape[dim]; i++) {
      walk(
        dim + 1,
        to + i * dstStrides[dim],
        at + i * srcStrides[dim],
        dim === factorDim ? 2 * i : pair,
      );
    }
  };
  walk(0, 0, from.origin, 0);
  const addressOf = ({ buffer }) => host.memory.addressOf(buffer);
  for (const { name, loops } of builds.filter(runsHere)) {
    const actual = new Type(expected.length).fill(0);
    loops
      .planScaled(plan)(addressOf(actual), addressOf(src) + from.origin, pairs)
      ?.wait();
    const [got, wanted] = [actual, expected].map(({ buffer }) => new Uint8Array(buffer));
    expect(firstDifference(got, wanted), name).toBeUndefined();
  }
}
