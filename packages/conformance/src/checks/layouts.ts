// Strided copies: the well-known rearrangements, and random ones.
import { DTYPES, type DType } from '@tensorferry/core';
import type { Check } from '../check.js';
import { checkCopy } from '../copy-case.js';
import { ROUTES, type Route, WITHIN } from '../places.js';
import { forRandom, SMALL_VIEWS, TILED_VIEWS, type ViewPair } from '../random-views.js';
import { columns, countOf, guarded, rows, type View } from '../view.js';

const CONTRACT = 'CopyEngine.planStrided moves each element of the plan and no gap, or declines';

/** A dense view whose dimensions lie in memory in `order`, outermost first. */
function permuted(dtype: DType, shape: readonly number[], order = [...shape.keys()]): View {
  const inside = (dim: number) => order.slice(order.indexOf(dim) + 1).map((each) => shape[each]);
  const strides = shape.map((_, dim) => countOf(inside(dim)));
  return guarded(dtype, shape, strides);
}

const CHANNELS_LAST = [0, 2, 3, 1];

/** Each has a fast path of its own in some backend. */
function rearrangements(to: DType, from: DType): ViewPair[] {
  const permute = (shape: number[], dstOrder?: number[], srcOrder?: number[]) => ({
    dst: permuted(to, shape, dstOrder),
    src: permuted(from, shape, srcOrder),
  });
  const rowsFrom = (strides: number[], shift = 0) => ({
    dst: rows(to, 40, 96),
    src: guarded(from, [40, 96], strides, shift),
  });
  return [
    permute([2, 3], undefined, [1, 0]),
    permute([128, 144], undefined, [1, 0]),
    permute([131, 67], undefined, [1, 0]),
    permute([2, 3, 32, 32], undefined, CHANNELS_LAST),
    permute([2, 3, 32, 32], CHANNELS_LAST),
    permute([2, 48, 8, 10], CHANNELS_LAST),
    permute([2, 9, 4, 64], undefined, [0, 2, 1, 3]),
    permute([4, 5, 3, 4, 6, 4], undefined, [5, 4, 3, 2, 1, 0]),
    rowsFrom([288, 1], 96),
    rowsFrom([-96, 1]),
    rowsFrom([96, -1]),
    rowsFrom([0, 1]),
    rowsFrom([1, 0]),
  ];
}

/** The destination's dtype and the source's: each width, and the casts of images and weights. */
const DTYPE_PAIRS: [DType, DType][] = [
  ['uint8', 'uint8'],
  ['float16', 'float16'],
  ['float32', 'float32'],
  ['float64', 'float64'],
  ['complex128', 'complex128'],
  ['float16', 'uint8'],
  ['bfloat16', 'float32'],
];

/** Over 1 MiB on the link, which core cuts into boxes of two shapes. */
const SEVERAL_CHUNKS = {
  dst: rows('float64', 449, 301),
  src: columns('float64', 449, 301),
};

const along = (route: Route): Check => ({
  name: `layouts: random views, ${route.name}`,
  contract: CONTRACT,
  async run(rig) {
    const ends = route.ends(rig);
    const weight = route === WITHIN ? 6 : 1;
    const check = (views: ViewPair, mode = rig.mode) => checkCopy(rig, { ...views, ends, mode });
    await forRandom(rig, 30 * weight, SMALL_VIEWS, check);
    await forRandom(rig, 8 * weight, TILED_VIEWS, check);
    if (rig.settings.effort !== 'quick') await check(SEVERAL_CHUNKS);
  },
});

export const LAYOUT_CHECKS: readonly Check[] = [
  {
    name: 'layouts: transposes, channel orders, slices, flips and broadcasts',
    contract: CONTRACT,
    async run(rig) {
      for (const views of DTYPE_PAIRS.flatMap(([to, from]) => rearrangements(to, from))) {
        await checkCopy(rig, { ...views, ends: WITHIN.ends(rig), mode: rig.mode });
      }
    },
  },
  {
    name: 'layouts: a transpose of every dtype',
    contract: 'CopyEngine.planStrided keeps every bit within one dtype, NaN payloads too',
    async run(rig) {
      for (const dtype of DTYPES) {
        const [dst, src] = [rows(dtype, 67, 45), columns(dtype, 67, 45)];
        await checkCopy(rig, { dst, src, ends: WITHIN.ends(rig), mode: rig.mode });
      }
    },
  },
  along(WITHIN),
  ...ROUTES.filter((route) => route !== WITHIN).map(along),
  {
    name: 'layouts: random views that overlap',
    contract: 'An overlapping copy acts as if the source were copied first',
    async run(rig) {
      const check = (views: ViewPair, mode = rig.mode) =>
        checkCopy(rig, { ...views, ends: WITHIN.ends(rig), mode, overlapping: true });
      await forRandom(rig, 60, SMALL_VIEWS, check);
      await forRandom(rig, 10, TILED_VIEWS, check);
    },
  },
];
