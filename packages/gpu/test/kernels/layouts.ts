// Copies to try: chosen and random.
import fc from 'fast-check';
import { CAST_DTYPES } from '../../src/kernels/layout.js';
import { makePlan } from './emulated.js';

/** Strides that nest the dimensions in `order`, outermost first. */
function nest(shape, order, gaps = []) {
  const strides = [];
  let stride = 1;
  for (const dim of order.toReversed()) {
    const { step = 1, pad = 0 } = gaps[dim] ?? {};
    strides[dim] = stride * step;
    stride *= shape[dim] * step + pad;
  }
  return strides;
}

export const denseStrides = (shape) => nest(shape, [...shape.keys()]);

export function permuted(shape, order, dstDType, srcDType) {
  return makePlan(shape, denseStrides(shape), nest(shape, order), dstDType, srcDType);
}

const mostly = (usual, other) => fc.oneof({ arbitrary: fc.constant(usual), weight: 4 }, other);
const gap = fc.record({
  step: mostly(1, fc.integer({ min: 2, max: 5 })),
  pad: mostly(0, fc.nat(17)),
});
const dimension = fc.record({
  size: fc.oneof(
    fc.integer({ min: 2, max: 9 }),
    fc.integer({ min: 2, max: 300 }),
    fc.constantFrom(4, 16, 32, 48, 64, 128, 256, 1024, 1031, 4096, 20011),
  ),
  rank: mostly(0, fc.nat(9)),
  dstGap: mostly({}, gap),
  srcGap: mostly({}, gap),
  // Flipped, broadcast, or overlapping like a sliding window.
  bend: mostly(1, fc.constantFrom(-1, -1, 0, 0.5)),
});
const dtype = fc.constantFrom(...CAST_DTYPES);
const dtypes = fc.oneof(
  fc.constantFrom('uint8', 'float16', 'float32', 'int64', 'complex128').map((one) => [one, one]),
  fc
    .tuple(dtype, dtype)
    .filter(([dst, src]) => dst.startsWith('complex') || !src.startsWith('complex')),
);
const phase = fc.oneof(fc.constant(0), fc.nat(31));

export const copies = fc
  .record({
    dimensions: fc.array(dimension, { minLength: 1, maxLength: 7 }),
    dtypes,
    dstPhase: phase,
    srcPhase: phase,
    multiprocessors: fc.constantFrom(0.01, 132),
  })
  .map(({ dimensions, dtypes, multiprocessors, ...phases }) => {
    const kept = [];
    for (const next of dimensions) {
      if (kept.reduce((count, { size }) => count * size, next.size) <= 60_000) kept.push(next);
    }
    const [shape, inOrder] = [kept.map(({ size }) => size), [...kept.keys()]];
    const srcOrder = inOrder.toSorted((a, b) => kept[b].rank - kept[a].rank);
    const dstStrides = nest(
      shape,
      inOrder,
      kept.map(({ dstGap }) => dstGap),
    );
    const srcStrides = nest(
      shape,
      srcOrder,
      kept.map(({ srcGap }) => srcGap),
    );
    const bent = srcStrides.map((stride, i) => Math.trunc(stride * kept[i].bend));
    return { plan: makePlan(shape, dstStrides, bent, ...dtypes), multiprocessors, ...phases };
  });
