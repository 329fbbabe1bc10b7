// Seeded random layouts, which shrink to a small case when one fails.
import { DTYPES, type DType } from '@tensorferry/core';
import fc from 'fast-check';
import { explain, Violation } from './check.js';
import { castsFrom } from './elements.js';
import type { Mode } from './mode.js';
import type { Rig } from './rig.js';
import { countOf, guarded, type View } from './view.js';

/** Sizes at and beside the edges of vectors and tiles. */
const EDGES = [1, 2, 3, 4, 7, 8, 15, 16, 17, 31, 32, 33, 48, 63, 64, 65, 96, 127, 128, 129, 257];
const MOST_ELEMENTS = 36_000;
const MOST_SHRINKS = 300;

const mostly = <T>(usual: T, ...others: T[]): fc.Arbitrary<T> =>
  fc.oneof(
    { withCrossShrink: true },
    { arbitrary: fc.constant(usual), weight: 3 },
    { arbitrary: fc.constantFrom(...others), weight: 1 },
  );

/** How one view lays out one dimension. The lowest `rank` is outermost. */
const dimension = (steps: fc.Arbitrary<number>) =>
  fc.record({ rank: fc.nat(4), step: steps, padding: mostly(0, 1, 3, 16) });

type Dimension = ReturnType<typeof dimension> extends fc.Arbitrary<infer T> ? T : never;

function stridesOf(shape: readonly number[], dims: readonly Dimension[]): number[] {
  const strides = shape.map(() => 0);
  let extent = 1;
  for (const dim of [...dims.keys()].sort((a, b) => dims[b].rank - dims[a].rank || b - a)) {
    const { step, padding } = dims[dim];
    if (step === 0) continue;
    strides[dim] = step * extent;
    extent *= Math.max(shape[dim], 1) * Math.abs(step) + padding;
  }
  return strides;
}

const sameDType = fc.constantFrom<DType>('uint8', ...DTYPES).map((dtype) => [dtype, dtype]);

const COMMON: DType[] = ['uint8', 'float16', 'bfloat16', 'float32'];
const pairsAmong = (dtypes: readonly DType[]) =>
  dtypes.flatMap((from) =>
    castsFrom(from)
      .filter((to) => dtypes.includes(to))
      .map((to) => [to, from]),
  );

/** Backends fuse the common casts into loops of their own, so those come up more often. */
const dtypePair = fc.oneof(
  { withCrossShrink: true },
  sameDType,
  fc.constantFrom(...pairsAmong(COMMON)),
  fc.constantFrom(...pairsAmong(DTYPES)),
);

export interface ViewPair {
  readonly dst: View;
  readonly src: View;
}

function viewPairs(size: fc.Arbitrary<number>, minRank: number, maxRank: number) {
  const dim = fc.record({
    size,
    dst: dimension(mostly(1, -1, 2, 3)),
    src: dimension(mostly(1, -1, 2, -3, 0, 0)),
  });
  const shift = mostly(0, 1, 2, 3, 4, 5, 8);
  return fc
    .tuple(dtypePair, fc.array(dim, { minLength: minRank, maxLength: maxRank }), shift, shift)
    .map(([[dstDType, srcDType], dims, dstShift, srcShift]): ViewPair => {
      const shape = dims.map(({ size }) => size);
      const view = (side: 'dst' | 'src', dtype: DType, shift: number) => {
        const layout = dims.map((each) => each[side]);
        return guarded(dtype, shape, stridesOf(shape, layout), shift);
      };
      return { dst: view('dst', dstDType, dstShift), src: view('src', srcDType, srcShift) };
    })
    .filter(({ dst }) => countOf(dst.shape) <= MOST_ELEMENTS);
}

export const SMALL_VIEWS = viewPairs(fc.integer({ min: 1, max: 6 }), 0, 5);

export const TILED_VIEWS = viewPairs(
  fc.nat(EDGES.length - 1).map((index) => EDGES[index]),
  2,
  4,
);

/** Throws the failure of the smallest case that it can find. */
export async function forRandom<T>(
  rig: Rig,
  cases: number,
  arbitrary: fc.Arbitrary<T>,
  check: (value: T, mode: Mode) => Promise<void>,
): Promise<void> {
  let failure: unknown;
  let shrinks = 0;
  const property = fc.asyncProperty(arbitrary, fc.constantFrom(...rig.modes), (value, mode) => {
    if (failure !== undefined && ++shrinks > MOST_SHRINKS) return Promise.resolve();
    return check(value, mode).catch((thrown) => {
      failure = thrown;
      throw thrown;
    });
  });
  const { seed } = rig.settings;
  const result = await fc.check(property, { seed, numRuns: rig.cases(cases), unbiased: true });
  if (result.failed) throw new Violation(explain(failure), { cause: failure });
}
