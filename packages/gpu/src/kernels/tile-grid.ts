// Orders the tiles. A tile shares cache lines with its neighbours on either side, so they should
// run soon after it.
import { isCut, pieceCount, type TileAxis, type TileShape } from './tile-shape.js';

/** Tiles along the destination after which those along the source are due, while still cached. */
const BAND_TILES = 512;

/** The axes that lead from tile to tile, fastest first, each with its step as its extent. */
export function orderTiles({ byDst, bySrc, overlap }: TileShape): TileAxis[] {
  const grid = byDst.filter(isCut);
  const alongSrc = bySrc.find(isCut);
  const second = alongSrc === undefined ? 0 : grid.indexOf(alongSrc);
  if (overlap > 0) grid[0] = resize(grid[0], grid[0].size - overlap, grid[0].extent - overlap);
  if (second === 0) return grid;

  if (second > 1) grid.splice(1, 0, ...grid.splice(second, 1));
  const [alongDst] = grid;
  const tiles = pieceCount(alongDst);
  const bands = Math.floor(tiles / BAND_TILES);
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
