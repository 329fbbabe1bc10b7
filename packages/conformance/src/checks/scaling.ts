// Copies with a scale and a bias.
import type { DType } from '@tensorferry/core';
import fc from 'fast-check';
import type { Check } from '../check.js';
import { type CopyCase, checkCopy, type Scaling } from '../copy-case.js';
import { REAL_DTYPES } from '../elements.js';
import { DOWNLOAD, type Route, TENSOR_ROUTES, UPLOAD, WITHIN } from '../places.js';
import { forRandom, SMALL_VIEWS, TILED_VIEWS, type ViewPair } from '../random-views.js';
import type { Rig } from '../rig.js';
import { columns, guarded, rows, run } from '../view.js';

const ARITHMETIC =
  'CopyEngine.planScaled casts to float32, does one fused multiply-add and casts that, or declines';
const INDEXING = 'CopyEngine.planScaled gives each element the pair at its index of factorDim';

const ULP = 2 ** -23;

/** An element, a scale and a bias, where some other way of computing gives other bits. */
const HARD_CASES: readonly (readonly [number, number, number])[] = [
  // Rounding the product loses all that is left, or overflows.
  [1 + ULP, 1 + ULP, -(1 + 2 * ULP)],
  [3, 1 / 3, -1],
  [3e38, 2, -3e38],
  // A sum in float64 lands on a tie that the true one misses.
  [1 + ULP, (1 - ULP) * 2 ** -24, 1 + ULP],
  [1 + 2 ** -12, 1 + 2 ** -12, 2 ** -80],
  // Skipping float32 on the way to a narrower float misses a tie.
  [1, 1 + 2 ** -11, 2 ** -30],
  [1, 1 + 2 ** -8, 2 ** -30],
  // Subnormals are kept, going in and coming out.
  [2 ** -149, 2 ** 100, 0],
  [3 * 2 ** -100, 2 ** -50, 0],
  [1, 2 ** -140, 2 ** -149],
  // Zeros keep their signs.
  [-0, 1, -0],
  [-0, 1, 0],
  [-(2 ** -100), 2 ** -100, 0],
  [Number.POSITIVE_INFINITY, 0, 1],
  [3e38, 3e38, Number.NEGATIVE_INFINITY],
];

/** From -2 to 2, with every bit in use. */
const randomFactors = (rig: Rig, count: number): Float32Array =>
  Float32Array.from(new Int32Array(rig.noise(4 * count).buffer), (word) => word / 2 ** 30);

function randomScaling(rig: Rig, shape: readonly number[], dim?: number): Scaling {
  const count = dim === undefined ? 1 : shape[dim];
  return { dim, scale: randomFactors(rig, count), bias: randomFactors(rig, count) };
}

async function checkHardCases(rig: Rig, to: DType, ends: CopyCase['ends']): Promise<void> {
  const { mode } = rig;
  const [elements, scale, bias] = [0, 1, 2].map((at) =>
    Float32Array.from(HARD_CASES, (c) => c[at]),
  );
  // Every element meets every pair, in a fast loop and in a tail.
  const inputs = new Uint8Array(elements.buffer);
  const [height, width] = [elements.length, 5 * elements.length];
  const copy = { dst: rows(to, height, width), src: rows('float32', height, width), ends, mode };
  await checkCopy(rig, { ...copy, inputs, scaling: { dim: 0, scale, bias } });
  await checkCopy(rig, { ...copy, inputs, scaling: { dim: 0, scale } });
  for (let at = 0; at < height; at++) {
    const pair = { scale: scale.slice(at, at + 1), bias: bias.slice(at, at + 1) };
    const [dst, src] = [run(to, width), run('float32', width)];
    await checkCopy(rig, { dst, src, ends, mode, inputs, scaling: pair });
  }
}

const asReal = (dtype: DType): DType => (REAL_DTYPES.includes(dtype) ? dtype : 'float32');

/** Random views, each with a dimension to scale along and a way to pass the factors. */
function forRandomCopies(rig: Rig, weight: number, common: Pick<CopyCase, 'ends' | 'overlapping'>) {
  const places = fc.constantFrom(undefined, 'pageable' as const, ...rig.devices);
  const real = (view: ViewPair['dst']) =>
    guarded(asReal(view.dtype), view.shape, view.strides, view.offset % 4);
  const check = (cases: number, views: fc.Arbitrary<ViewPair>) =>
    forRandom(
      rig,
      cases * weight,
      fc.tuple(views, fc.nat(5), places),
      ([pair, pick, heldAt], mode) => {
        const { shape } = pair.dst;
        const dim = pick === 0 || shape.length === 0 ? undefined : pick % shape.length;
        const scaling = { ...randomScaling(rig, shape, dim), heldAt };
        return checkCopy(rig, {
          ...common,
          dst: real(pair.dst),
          src: real(pair.src),
          mode,
          scaling,
        });
      },
    );
  return check(12, SMALL_VIEWS).then(() => check(4, TILED_VIEWS));
}

/** Over 1 MiB on the link, so that core cuts it into chunks that start at different pairs. */
const SEVERAL_CHUNKS = { dst: rows('float64', 449, 301), src: columns('float64', 449, 301) };

const along = (route: Route): Check => ({
  name: `scaling: random views, ${route.name}`,
  contract: INDEXING,
  async run(rig) {
    const ends = route.ends(rig);
    await forRandomCopies(rig, route === WITHIN ? 6 : 1, { ends });
    if (rig.settings.effort === 'quick' || (route !== UPLOAD && route !== DOWNLOAD)) return;
    const scaling = randomScaling(rig, SEVERAL_CHUNKS.dst.shape, route === UPLOAD ? 1 : 0);
    await checkCopy(rig, { ...SEVERAL_CHUNKS, ends, mode: rig.mode, scaling });
  },
});

export const SCALING_CHECKS: readonly Check[] = [
  {
    name: 'scaling: one rounding to float32',
    contract: ARITHMETIC,
    async run(rig) {
      for (const to of ['float32', 'float16', 'bfloat16', 'float64'] as const) {
        await checkHardCases(rig, to, WITHIN.ends(rig));
      }
      for (const { ends } of [UPLOAD, DOWNLOAD]) await checkHardCases(rig, 'float32', ends(rig));
    },
  },
  {
    name: 'scaling: every pair of dtypes',
    contract: ARITHMETIC,
    async run(rig) {
      const scaling = { dim: 0, scale: Float32Array.of(1, 0.3), bias: Float32Array.of(-0, -7.7) };
      for (const from of REAL_DTYPES) {
        for (const to of REAL_DTYPES) {
          const [dst, src] = [rows(to, 2, 208), rows(from, 2, 208)];
          await checkCopy(rig, { dst, src, ends: WITHIN.ends(rig), mode: rig.mode, scaling });
        }
      }
    },
  },
  {
    name: 'scaling: images and quantised weights',
    contract: INDEXING,
    async run(rig) {
      const shape = [2, 3, 24, 32];
      const planar = (dtype: DType) => guarded(dtype, shape, [2304, 768, 32, 1]);
      const packed = (dtype: DType) => guarded(dtype, shape, [2304, 1, 96, 3]);
      const weights = (height: number, width: number) => ({
        dst: rows('bfloat16', height, width),
        src: rows('float8_e4m3fn', height, width),
      });
      const cases = [
        { dst: planar('float16'), src: packed('uint8'), dim: 1 },
        { dst: packed('float32'), src: packed('uint8'), dim: 1 },
        { dst: packed('uint8'), src: planar('float32'), dim: 1 },
        // Up to 16 pairs are passed in one way, and more in another.
        ...[16, 17].map((height) => ({ ...weights(height, 32), dim: 0 })),
        { ...weights(5, 272), dim: 1 },
        { dst: rows('float16', 80, 72), src: columns('int8', 80, 72), dim: 0 },
        { dst: rows('float16', 80, 72), src: columns('int8', 80, 72), dim: 1 },
      ];
      for (const { dst, src, dim } of cases) {
        const scaling = randomScaling(rig, dst.shape, dim);
        for (const { ends } of [WITHIN, UPLOAD]) {
          await checkCopy(rig, { dst, src, ends: ends(rig), mode: rig.mode, scaling });
        }
      }
    },
  },
  ...TENSOR_ROUTES.map(along),
  {
    name: 'scaling: views that overlap',
    contract: 'An overlapping copy acts as if the source were copied first',
    async run(rig) {
      const common = { ends: WITHIN.ends(rig), overlapping: true };
      await forRandomCopies(rig, 1, common);
      const view = rows('float32', 40, 24);
      const scaling = randomScaling(rig, view.shape, 0);
      await checkCopy(rig, { ...common, dst: view, src: view, mode: rig.mode, scaling });
    },
  },
];
