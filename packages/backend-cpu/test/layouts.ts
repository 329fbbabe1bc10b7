import fc from 'fast-check';

export const WIDTHS = {
  bool: 1,
  int8: 1,
  int16: 2,
  int32: 4,
  int64: 8,
  uint8: 1,
  uint16: 2,
  uint32: 4,
  uint64: 8,
  float16: 2,
  bfloat16: 2,
  float32: 4,
  float64: 8,
  complex64: 8,
  complex128: 16,
  float8_e4m3fn: 1,
  float8_e5m2: 1,
};

export const canCast = (from, to) => !from.startsWith('complex') || to.startsWith('complex');
const product = (sizes) => sizes.reduce((a, b) => a * b, 1);

/** Strides that lay the dimensions out in `order`, outermost first, each with a step and a gap. */
function stridesOf(shape, order, steps = [], gaps = []) {
  const strides = [];
  let extent = 1;
  for (const dim of order.toReversed()) {
    const step = steps[dim] ?? 1;
    strides[dim] = extent * step;
    if (step !== 0) extent *= shape[dim] * Math.abs(step) + (gaps[dim] ?? 0);
  }
  return strides;
}

/** A plan whose source holds the dimensions of `shape` in `order`. */
export function planOf(layout) {
  const { shape, from = 'float32', to = from, order = [...shape.keys()] } = layout;
  return {
    shape,
    dstStrides: stridesOf(shape, [...shape.keys()], layout.dstSteps, layout.dstGaps),
    srcStrides: stridesOf(shape, order, layout.srcSteps, layout.srcGaps),
    dstDType: to,
    srcDType: from,
    dstWidth: WIDTHS[to],
    srcWidth: WIDTHS[from],
    count: product(shape),
  };
}

/** The bytes that one side of a plan spans, and where index [0, 0, ...] lies among them. */
export function spanOf(shape, strides, width) {
  const reaches = shape.map((size, dim) => (size - 1) * strides[dim] * width);
  return {
    origin: reaches.reduce((sum, reach) => sum - Math.min(reach, 0), 0),
    nbytes: reaches.reduce((sum, reach) => sum + Math.abs(reach), width),
  };
}

const rarely = (usual, ...others) =>
  fc.oneof({ weight: 6, arbitrary: fc.constant(usual) }, fc.constantFrom(...others));

// Sizes at and around the edges of lanes, vectors, cache lines and tiles.
const edgeSize = fc.oneof(
  fc.integer({ min: 2, max: 5 }),
  fc.integer({ min: 2, max: 70 }),
  fc.constantFrom(8, 16, 32, 63, 64, 65, 127, 128, 129, 257, 385, 511, 513, 1025, 2049, 3100, 8195),
);
const dtype = fc.constantFrom(...Object.keys(WIDTHS));

export const randomLayout = (maxCount) =>
  fc
    .array(edgeSize, { minLength: 1, maxLength: 7 })
    .map((sizes) => sizes.filter((_, i) => product(sizes.slice(0, i + 1)) <= maxCount))
    .chain((shape) => {
      const each = (value) => fc.tuple(...shape.map(() => value));
      return fc.record({
        shape: fc.constant(shape),
        order: fc.shuffledSubarray([...shape.keys()], { minLength: shape.length }),
        srcSteps: each(rarely(1, -1, -1, 0, 2, 3, 4, -2)),
        srcGaps: each(rarely(0, 1, 7)),
        dstSteps: each(rarely(1, 1, 2, 3)),
        dstGaps: each(rarely(0, 1, 7)),
        from: dtype,
        to: fc.option(dtype, { nil: undefined, freq: 2 }),
      });
    })
    .filter(({ from, to = from }) => canCast(from, to));
