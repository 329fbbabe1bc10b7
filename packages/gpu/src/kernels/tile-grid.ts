// Orders the tiles. A tile shares cache lines with its neighbours on either side, so they should
// run soon after it.
import { isCut, pieceCount, runsOf, type TileAxis, type TileShape } from './tile-shape.js';

/** What tiles along the destination may read before those along the source are due, still cached. */
const BAND_BYTES = 8 * 2 ** 20;
/** The least that reading a run brings into the cache. */
const FETCH_BYTES = 64;

/** The axes that lead from tile to tile, fastest first, each with its step as its extent. */
export function orderTiles(shape: TileShape, srcWidth: number): TileAxis[] {
  const { byDst, bySrc } = shape;
  const grid = byDst.filter(isCut);
  const alongSrc = bySrc.find(isCut);
  const second = alongSrc === undefined ? 0 : grid.indexOf(alongSrc);
  if (second === 0) return grid;

  if (second > 1) grid.splice(1, 0, ...grid.splice(second, 1));
  const [alongDst] = grid;
  const tiles = pieceCount(alongDst);
  const runs = runsOf(shape, 'src', srcWidth);
  const bands = Math.floor((tiles * runs.count * Math.max(runs.nbytes, FETCH_BYTES)) / BAND_BYTES);
  if (bands > 1) {
    const band = Math.ceil(tiles / bands) * alongDst.extent;
    grid[0] = resize(alongDst, band, alongDst.extent);
    grid.splice(2, 0, resize(alongDst, alongDst.size, band));
  }
  return grid;
}

function resize(
  { dst, src, picksFactor, image }: TileAxis,
  size: number,
  extent: number,
): TileAxis {
  return { size, dst, src, picksFactor, extent, image };
}
