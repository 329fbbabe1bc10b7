// Lays a tile's source out in shared memory.
import { type Operation, perWord } from './layout.js';
import { MAX_PERIOD, type TileAxis, type TileShape } from './tile-shape.js';

/** Shared memory has 32 banks, each one word wide. */
const BANKS = 32;

export interface Image {
  /** Elements from the first of a run to its last, short gaps included. */
  readonly runLength: number;
  /** The axes that lead from run to run, in the source's order. */
  readonly runAxes: readonly TileAxis[];
  /** The elements of a run after which its factors repeat, or 0 if they do not change in it. */
  readonly factorPeriod: number;
  readonly nbytes: number;
}

/** Sets each axis's stride in the image, ignoring its direction. */
export function layOutImage({ byDst, bySrc }: TileShape, operation: Operation): Image {
  const { dstWidth, perPack } = operation;
  const word = perWord(dstWidth);
  const perDeposit = Math.min(word, perPack);

  let runLength = 1;
  const factors = new FactorsInRun();
  const runAxes: TileAxis[] = [];
  for (const axis of bySrc) {
    if (axis.extent === 1) continue;
    const stride = Math.abs(axis.src);
    // Neighbouring threads step along this axis and would meet in a few banks: it needs padding.
    const clashes = axis.dst < BANKS * word && axis.dst < stride && (stride * dstWidth) % 16 === 0;
    const near = runAxes.length === 0 && !clashes && stride - runLength <= perPack / 2;
    if (near && factors.admit(axis, runLength)) {
      axis.image = stride;
      runLength += (axis.extent - 1) * stride;
    } else {
      runAxes.push(axis);
    }
  }
  // A broadcast element is read once for each of its factors.
  runAxes.push(
    ...byDst.filter(({ picksFactor, src, extent }) => picksFactor && src === 0 && extent > 1),
  );

  // Runs never share a deposit, keep their alignment (see `kPerDeposit`), and lie an odd number of
  // words apart, which spreads them over the banks.
  let length = runLength + perDeposit - 1;
  for (const axis of byDst) {
    if (!runAxes.includes(axis)) continue;
    const phase = Math.abs(axis.src) & (perDeposit - 1);
    axis.image = (Math.ceil((length - phase) / word) | 1) * word + phase;
    length += (axis.extent - 1) * axis.image;
  }
  return {
    runLength,
    runAxes,
    factorPeriod: factors.period,
    nbytes: (length + perDeposit) * dstWidth,
  };
}

/** Keeps the factors along a run to a short, repeating pattern. */
class FactorsInRun {
  period = 0;
  #repeats = false;

  /** Whether `axis` may extend a run of `runLength` elements. If so, it is taken to have. */
  admit({ src, extent, picksFactor }: TileAxis, runLength: number): boolean {
    const stride = Math.abs(src);
    if (this.#repeats) return stride % this.period === 0;
    if (!picksFactor && this.period === 0) return true;
    const period = picksFactor ? extent * stride : stride;
    if (stride < runLength || period > MAX_PERIOD) return false;
    this.period = period;
    this.#repeats = !picksFactor;
    return true;
  }
}
