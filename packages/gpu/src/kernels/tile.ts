// Plans launches of kernels/tile.cu. The method and the struct are described in kernels/tile.cuh.
import { THREADS } from './launcher.js';
import { alignmentOf, type Launch, type Layout } from './layout.js';
import { StructWriter } from './struct.js';
import { type Image, layOutImage, perWord } from './tile-image.js';
import { SECTOR_BYTES, shapeTile, type TileAxis, type TileShape } from './tile-shape.js';
import { arrangeTable, pieceCount, type Table } from './tile-table.js';
import { tune } from './tune.js';

const MAX_GRID_AXES = 10;
const MAX_TILE_AXES = 20;
const CUT_AXIS_BYTES = 40;
const STORE_MODES = { elements: 0, words: 1, ragged: 2 };

interface Tile {
  readonly shape: TileShape;
  readonly image: Image;
  readonly table: Table;
  /** The axes that lead from tile to tile. */
  readonly grid: readonly TileAxis[];
}

/** Declines a copy with more axes than the struct has room for. */
export function planTiles(layout: Layout, multiprocessors: number): Launch | undefined {
  const tile = fitTile(layout, multiprocessors);
  if (tile.grid.length > MAX_GRID_AXES) return undefined;

  const { operation } = layout;
  const struct = new StructWriter().int32(operation.dstCode).int32(operation.srcCode);
  const srcShift = writeSource(struct, layout, tile);
  writeDestination(struct, layout, tile);
  writeAxes(struct, layout, tile);
  return {
    kernel: `tile_${operation.name}`,
    blocks: tile.grid.reduce((blocks, axis) => blocks * pieceCount(axis), 1),
    struct: struct.finish(),
    srcShift,
  };
}

/** The largest tile that the kernel can hold and that leaves work for every multiprocessor. */
function fitTile(layout: Layout, multiprocessors: number): Tile {
  const { dstWidth } = layout.operation;
  const share = layout.count / (multiprocessors * tune.tilesPerSm);
  let volume = tune.tileBytes / dstWidth;
  while (volume > share && volume * dstWidth > tune.minTileBytes) volume /= 2;
  for (; ; volume /= 2) {
    const shape = shapeTile(layout, volume);
    const image = layOutImage(shape, layout.operation);
    const table = arrangeTable(shape, dstWidth);
    const axes = image.runAxes.length + table.columnAxes.length + table.rowAxes.length;
    if (image.nbytes <= tune.imageBytes && table.rows <= THREADS && axes <= MAX_TILE_AXES) {
      const grid = shape.byDst.filter((axis) => axis.extent < axis.size);
      if (tune.srcOrder)
        grid.sort((a, b) => Math.abs(a.src * a.extent) - Math.abs(b.src * b.extent));
      return { shape, image, table, grid };
    }
  }
}

/** Has the low bits of every offset at which a piece of `axis` starts. */
const startBits = ({ size, extent }: TileAxis, stride: number): number =>
  (extent * stride) | ((size - extent) * stride);

/** Returns the bytes from the source's first element to its lowest. */
function writeSource(struct: StructWriter, layout: Layout, { shape, image, grid }: Tile): number {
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
  for (const axis of grid) bits |= startBits(axis, axis.src);
  for (const { src, extent } of image.runAxes) {
    bits |= src;
    runs *= extent;
  }
  const worstLead = perPack - alignmentOf(bits, perPack);
  const packsPerRun = Math.ceil((worstLead + image.runLength) / perPack);

  struct.int64(length).int64(firstTileStart).int32(image.runLength);
  struct.int32(runs * packsPerRun).divisor(packsPerRun);
  struct.int32(0).int32(image.runAxes.length);
  return lowest * srcWidth;
}

function writeDestination(struct: StructWriter, layout: Layout, tile: Tile): void {
  const { dstWidth } = layout.operation;
  const { columnAxes, rowAxes, folded, columns, rows, contiguous } = tile.table;
  const word = perWord(dstWidth);

  let bits = (layout.dstPhase / dstWidth) | startBits(folded, folded.dst);
  for (const axis of tile.grid) bits |= startBits(axis, axis.dst);
  for (const axis of rowAxes) bits |= axis.dst;
  const perSlot = contiguous ? word : 1;
  const slots = Math.floor(columns / perSlot);
  const ragged =
    (bits | columns) % word !== 0 || (slots > 32 && (bits * dstWidth) % tune.sector !== 0);
  const mode = contiguous ? (ragged ? 'ragged' : 'words') : 'elements';

  let origin = 0;
  for (const { src, extent, image } of tile.shape.bySrc)
    if (src < 0) origin += (extent - 1) * image;

  const firstColumnAxis = tile.image.runAxes.length;
  const firstRowAxis = firstColumnAxis + columnAxes.length;
  struct
    .int32(STORE_MODES[mode])
    .int32(Math.min(tune.sector, SECTOR_BYTES) - 1)
    .int32(origin * dstWidth);
  struct
    .int32(columns)
    .int32(rows)
    .int32(Math.floor(THREADS / slots))
    .divisor(slots);
  struct.int32(firstColumnAxis).int32(firstRowAxis);
  struct.int32(firstRowAxis).int32(firstRowAxis + rowAxes.length);
}

function writeAxes(struct: StructWriter, layout: Layout, { image, table, grid }: Tile): void {
  const { dstWidth } = layout.operation;
  const imageBytes = (axis: TileAxis) => Math.sign(axis.src) * axis.image * dstWidth;
  const writeCut = (axis: TileAxis, srcStride: number) => {
    struct.int64(axis.dst * dstWidth).int64(srcStride);
    struct
      .divisor(pieceCount(axis))
      .int32(axis.extent)
      .int32(axis.size - axis.extent);
  };
  const writeStored = (axis: TileAxis) => {
    struct
      .int64(axis.dst * dstWidth)
      .int32(imageBytes(axis))
      .divisor(axis.extent);
  };

  struct.int32(grid.length);
  writeCut(table.folded, imageBytes(table.folded));
  for (const axis of grid) writeCut(axis, axis.src);
  struct.skip((MAX_GRID_AXES - grid.length) * CUT_AXIS_BYTES);
  for (const axis of image.runAxes) {
    struct.int64(Math.abs(axis.src)).int32(axis.image).divisor(axis.extent);
  }
  table.columnAxes.forEach(writeStored);
  table.rowAxes.forEach(writeStored);
}
