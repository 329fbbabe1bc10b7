// Lays a tile's source out in shared memory.
import type { Operation } from './layout.js';
import type { TileAxis, TileShape } from './tile-shape.js';

/** Shared memory has 32 banks, each one word wide. */
const BANKS = 32;
const WORD_BYTES = 4;

export interface Image {
  /** Elements from the first of a run to its last, short gaps included. */
  readonly runLength: number;
  /** The axes that lead from run to run, in the source's order. */
  readonly runAxes: readonly TileAxis[];
  readonly nbytes: number;
}

/** Elements in a word, or 1 if they are wider. */
export const perWord = (width: number): number => Math.max(1, WORD_BYTES / width);

/** Sets each axis's stride in the image, ignoring its direction. */
export function layOutImage({ byDst, bySrc }: TileShape, operation: Operation): Image {
  const { dstWidth, perPack } = operation;
  const word = perWord(dstWidth);
  const perDeposit = Math.min(word, perPack);

  let runLength = 1;
  const runAxes: TileAxis[] = [];
  for (const axis of bySrc) {
    if (axis.extent === 1) continue;
    const stride = Math.abs(axis.src);
    // Neighbouring threads step along this axis and would meet in a few banks: it needs padding.
    const clashes = axis.dst < BANKS * word && axis.dst < stride && (stride * dstWidth) % 16 === 0;
    if (runAxes.length > 0 || clashes || stride - runLength > perPack / 2) {
      runAxes.push(axis);
    } else {
      axis.image = stride;
      runLength += (axis.extent - 1) * stride;
    }
  }

  // Runs never share a deposit, keep their alignment (see `kPerDeposit`), and lie an odd number of
  // words apart, which spreads them over the banks.
  let length = runLength + perDeposit - 1;
  for (const axis of byDst) {
    if (axis.extent === 1 || axis.src === 0 || axis.image !== 0) continue;
    const phase = Math.abs(axis.src) & (perDeposit - 1);
    axis.image = (Math.ceil((length - phase) / word) | 1) * word + phase;
    length += (axis.extent - 1) * axis.image;
  }
  return { runLength, runAxes, nbytes: (length + perDeposit) * dstWidth };
}
