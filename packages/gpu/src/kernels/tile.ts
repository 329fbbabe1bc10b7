// Fits a tile of kernels/tile.cu to a copy. The method is described in kernels/tile.cuh.
import { PACK_BYTES, THREADS } from './launcher.js';
import { alignmentOf, type Layout, perWord } from './layout.js';
import { orderTiles } from './tile-grid.js';
import { type Image, layOutImage } from './tile-image.js';
import { pieceCount, type Style, shapeTile, type TileAxis, type TileShape } from './tile-shape.js';
import { arrangeTable, type Table } from './tile-table.js';

const TILE_BYTES = 16 * 1024;
/** One pack for each thread. */
const MIN_TILE_BYTES = THREADS * PACK_BYTES;
/** A topped-up tile that does not fit is only a little too large. */
const TOPPED_UP_SHRINKAGE = 0.85;

// These mirror kernels/tile.cuh.
const IMAGE_BYTES = 20 * 1024;
const MAX_TILE_AXES = 22;
export const MAX_GRID_AXES = 12;

export interface Tile {
  readonly shape: TileShape;
  readonly image: Image;
  readonly table: Table;
  readonly grid: readonly TileAxis[];
  readonly blocks: number;
  readonly source: Source;
  readonly mode: 'elements' | 'words' | 'ragged';
}

/** How the source is read, in elements. */
interface Source {
  /** The offset of its lowest element from its first. The others count from the lowest. */
  readonly lowest: number;
  readonly length: number;
  readonly firstTileStart: number;
  readonly runs: number;
  readonly packsPerRun: number;
  /** Within a tile. */
  readonly lastRunStart: number;
}

/**
 * The largest tile that the kernel can hold and that leaves work for every multiprocessor. There is
 * none for a copy with more axes than the struct has room for.
 */
export function fitTile(layout: Layout, multiprocessors: number, style: Style): Tile | undefined {
  const { dstWidth, srcWidth } = layout.operation;
  const share = layout.count / multiprocessors;
  let volume = TILE_BYTES / dstWidth;
  while (volume > share && volume * dstWidth > MIN_TILE_BYTES) volume /= 2;
  for (; ; volume = Math.floor(volume * (style.topUp ? TOPPED_UP_SHRINKAGE : 0.5))) {
    const shape = shapeTile(layout, volume, style);
    const image = layOutImage(shape, layout.operation);
    const table = arrangeTable(shape, dstWidth);
    const axes = image.runAxes.length + table.columnAxes.length + table.rowAxes.length;
    if (image.nbytes > IMAGE_BYTES || table.rows > THREADS || axes > MAX_TILE_AXES) continue;

    const grid = orderTiles(shape, srcWidth);
    if (grid.length > MAX_GRID_AXES) return undefined;
    const blocks = grid.reduce((product, axis) => product * pieceCount(axis), 1);
    const source = findSource(layout, shape, image, grid);
    return { shape, image, table, grid, blocks, source, mode: storeMode(layout, table, grid) };
  }
}

/** Has the low bits of every offset at which a piece of `axis` starts. */
export const startBits = ({ size, extent }: TileAxis, stride: number): number =>
  (extent * stride) | ((size - extent) * stride);

function findSource(
  layout: Layout,
  shape: TileShape,
  image: Image,
  grid: readonly TileAxis[],
): Source {
  const { srcWidth, perPack } = layout.operation;
  let length = 1;
  let lowest = 0;
  let firstTileStart = 0;
  for (const { size, src, extent } of shape.bySrc) {
    length += (size - 1) * Math.abs(src);
    lowest += (size - 1) * Math.min(src, 0);
    firstTileStart -= (size - extent) * Math.min(src, 0);
  }

  let bits = layout.srcPhase / srcWidth + lowest + firstTileStart;
  let runs = 1;
  let lastRunStart = 0;
  for (const axis of grid) bits |= startBits(axis, axis.src);
  for (const { src, extent } of image.runAxes) {
    bits |= src;
    runs *= extent;
    lastRunStart += (extent - 1) * Math.abs(src);
  }
  const worstLead = perPack - alignmentOf(bits, perPack);
  const packsPerRun = Math.ceil((worstLead + image.runLength) / perPack);
  return { lowest, length, firstTileStart, runs, packsPerRun, lastRunStart };
}

function storeMode(
  { operation, dstPhase }: Layout,
  table: Table,
  grid: readonly TileAxis[],
): Tile['mode'] {
  if (!table.inWords) return 'elements';
  let bits = (dstPhase / operation.dstWidth) | table.columns;
  bits |= startBits(table.folded, table.folded.dst);
  for (const axis of grid) bits |= startBits(axis, axis.dst);
  for (const axis of table.rowAxes) bits |= axis.dst;
  return bits % perWord(operation.dstWidth) === 0 ? 'words' : 'ragged';
}
