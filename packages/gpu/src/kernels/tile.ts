// Plans launches of kernels/tile.cu. The method and the struct are described in kernels/tile.cuh.
import { PACK_BYTES, THREADS } from './launcher.js';
import { alignmentOf, CAST_DTYPES, type Launch, type Layout, type Operation } from './layout.js';
import { StructWriter } from './struct.js';
import { writeFactorTable } from './tile-factors.js';
import { orderTiles } from './tile-grid.js';
import { type Image, layOutImage, perWord } from './tile-image.js';
import { pieceCount, shapeTile, type TileAxis, type TileShape } from './tile-shape.js';
import { arrangeTable, type Table } from './tile-table.js';

const TILE_BYTES = 16 * 1024;
/** One pack for each thread. */
const MIN_TILE_BYTES = THREADS * PACK_BYTES;

// These mirror kernels/tile.cuh.
const IMAGE_BYTES = 20 * 1024;
const MAX_GRID_AXES = 12;
const MAX_TILE_AXES = 22;
const STRUCT_BYTES = 744;
const CUT_AXIS_BYTES = 28;
const STORE_MODES = { elements: 0, words: 1, ragged: 2, sectors: 3 };

/** The casts that have a kernel of their own. */
const FUSED = new Set([
  'uint8_to_float16',
  'uint8_to_bfloat16',
  'uint8_to_float32',
  'float16_to_float32',
  'bfloat16_to_float32',
]);

interface Tile {
  readonly shape: TileShape;
  readonly image: Image;
  readonly table: Table;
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
  writeAxes(struct, operation.dstWidth, tile);
  if (operation.scales) writeFactorTable(struct.skipTo(STRUCT_BYTES), tile.shape, tile.image);
  return {
    kernel: kernelFor(operation),
    blocks: tile.grid.reduce((blocks, axis) => blocks * pieceCount(axis), 1),
    struct: struct.finish(),
    srcShift,
  };
}

function kernelFor({ name, casts, scales, dstCode, srcCode }: Operation): string {
  if (scales) return `scaled_tile_${name}`;
  const cast = casts ? `${CAST_DTYPES[srcCode]}_to_${CAST_DTYPES[dstCode]}` : '';
  return `tile_${FUSED.has(cast) ? cast : name}`;
}

/** The largest tile that the kernel can hold and that leaves work for every multiprocessor. */
function fitTile(layout: Layout, multiprocessors: number): Tile {
  const { dstWidth } = layout.operation;
  const share = layout.count / multiprocessors;
  let volume = TILE_BYTES / dstWidth;
  while (volume > share && volume * dstWidth > MIN_TILE_BYTES) volume /= 2;
  for (; ; volume /= 2) {
    const shape = shapeTile(layout, volume);
    const image = layOutImage(shape, layout.operation);
    const table = arrangeTable(shape, dstWidth);
    const axes = image.runAxes.length + table.columnAxes.length + table.rowAxes.length;
    if (image.nbytes <= IMAGE_BYTES && table.rows <= THREADS && axes <= MAX_TILE_AXES) {
      return { shape, image, table, grid: orderTiles(shape) };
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
  let lastRunStart = 0;
  for (const axis of grid) bits |= startBits(axis, axis.src);
  for (const { src, extent } of image.runAxes) {
    bits |= src;
    runs *= extent;
    lastRunStart += (extent - 1) * Math.abs(src);
  }
  const worstLead = perPack - alignmentOf(bits, perPack);
  const packsPerRun = Math.ceil((worstLead + image.runLength) / perPack);

  struct.int32(length).int32(firstTileStart);
  struct.int32(lastRunStart + packsPerRun * perPack);
  struct.int32(image.runLength).int32(runs * packsPerRun);
  struct.int32(packsPerRun).smallDivisor(packsPerRun);
  struct.int32(0).int32(image.runAxes.length);
  return lowest * srcWidth;
}

function storeMode({ operation, dstPhase }: Layout, { shape, table, grid }: Tile) {
  if (shape.overlap > 0) return 'sectors';
  if (!table.inWords) return 'elements';
  let bits = (dstPhase / operation.dstWidth) | table.columns;
  bits |= startBits(table.folded, table.folded.dst);
  for (const axis of grid) bits |= startBits(axis, axis.dst);
  for (const axis of table.rowAxes) bits |= axis.dst;
  return bits % perWord(operation.dstWidth) === 0 ? 'words' : 'ragged';
}

function writeDestination(struct: StructWriter, layout: Layout, tile: Tile): void {
  const { dstWidth } = layout.operation;
  const { columnAxes, rowAxes, columns, rows, inWords } = tile.table;
  const { byDst, bySrc } = tile.shape;
  const mode = storeMode(layout, tile);
  const perSlot = inWords ? perWord(dstWidth) : 1;
  const slots = Math.floor(columns / perSlot);

  let origin = 0;
  for (const { src, extent, image } of bySrc) {
    if (src < 0) origin += (extent - 1) * image * dstWidth;
  }

  const firstColumnAxis = tile.image.runAxes.length;
  const firstRowAxis = firstColumnAxis + columnAxes.length;
  struct.int32(STORE_MODES[mode]).int32(origin);
  struct.int32(byDst[0].size - byDst[0].extent);
  struct
    .int32(columns)
    .int32(rows)
    .int32(Math.floor(THREADS / slots));
  struct.int32(slots).smallDivisor(slots);
  struct.int32(firstColumnAxis).int32(firstRowAxis);
  struct.int32(firstRowAxis).int32(firstRowAxis + rowAxes.length);
}

function writeAxes(struct: StructWriter, width: number, { image, table, grid }: Tile): void {
  const { folded } = table;
  writeCutAxis(struct, folded, (folded.src < 0 ? -folded.image : folded.image) * width);
  struct.int32(grid.length);
  for (const axis of grid) writeCutAxis(struct, axis, axis.src);
  struct.skip((MAX_GRID_AXES - grid.length) * CUT_AXIS_BYTES);
  writeTileAxes(struct, image.runAxes, 'src', width);
  writeTileAxes(struct, table.columnAxes, 'dst', width);
  writeTileAxes(struct, table.rowAxes, 'dst', width);
}

function writeCutAxis(struct: StructWriter, axis: TileAxis, srcStride: number): void {
  struct.divisor(pieceCount(axis));
  struct.int32(axis.extent).int32(axis.size - axis.extent);
  struct.int32(axis.dst).int32(srcStride);
}

/** The source is always read upward, so a flipped axis runs backward through the image instead. */
function writeTileAxes(
  struct: StructWriter,
  axes: readonly TileAxis[],
  side: 'dst' | 'src',
  width: number,
): void {
  let period = 1;
  let memoryLength = 0;
  let imageLength = 0;
  for (const { dst, src, extent, image } of axes) {
    const memoryStride = side === 'dst' ? dst : Math.abs(src);
    const imageStride = (side === 'dst' && src < 0 ? -image : image) * width;
    struct.smallDivisor(period);
    struct.int32(memoryStride - memoryLength).int32(imageStride - imageLength);
    period *= extent;
    memoryLength = extent * memoryStride;
    imageLength = extent * imageStride;
  }
}
