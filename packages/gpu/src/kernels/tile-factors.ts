// Finds, for a scaled tile, the factor of each element that it reads. See kernels/scaled.cu.
import type { StructWriter } from './struct.js';
import type { Image } from './tile-image.js';
import type { TileShape } from './tile-shape.js';

/** Writes what a `ScaledTile` has between its `Tile` and its `Factors`. */
export function writeFactorTable(struct: StructWriter, { byDst }: TileShape, image: Image): void {
  const axis = byDst.find(({ picksFactor }) => picksFactor);
  const extent = axis?.extent ?? 1;
  const followsRuns = image.factorPeriod > 0;
  const period = followsRuns ? image.factorPeriod : extent;
  let runsPerEntry = 1;
  for (const inner of image.runAxes) {
    if (inner === axis) break;
    runsPerEntry *= inner.extent;
  }
  const { dst, src } = axis ?? { dst: 0, src: 0 };
  struct.int32(Number(followsRuns)).int32(period);
  struct.smallDivisor(period).smallDivisor(runsPerEntry);
  struct.smallDivisor(followsRuns ? Math.abs(src) : 1);
  struct.int32(dst).int32(extent - 1);
  struct.int32(Number(src < 0));
}
