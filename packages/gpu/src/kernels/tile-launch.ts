// Writes a launch of kernels/tile.cu. The method and the struct are described in kernels/tile.cuh.
import { THREADS } from './launcher.js';
import {
  CAST_DTYPES,
  type Launch,
  type Layout,
  type Operation,
  SHORT_SPLIT_RUN,
  splitRunBytes,
} from './layout.js';
import { StructWriter } from './struct.js';
import { MAX_GRID_AXES, type Tile } from './tile.js';
import { writeFactorTable } from './tile-factors.js';
import { pieceCount, type TileAxis } from './tile-shape.js';
import type { Table } from './tile-table.js';

/** The ends of longer runs are too few to be worth prefetching. */
const LONG_SPLIT_RUN = 2048;

// These mirror kernels/tile.cuh.
const STRUCT_BYTES = 744;
const CUT_AXIS_BYTES = 28;
const STORE_MODES = { elements: 0, words: 1, ragged: 2 };
const PREFETCHES = { nothing: 0, rowEnds: 1, elements: 2 };

/** The casts that have a kernel of their own. */
const IMAGE_CASTS = ['uint8_to_float16', 'uint8_to_bfloat16', 'uint8_to_float32'];
const FUSED = {
  tile: new Set([...IMAGE_CASTS, 'float16_to_float32', 'bfloat16_to_float32']),
  scaled_tile: new Set(IMAGE_CASTS),
};

export function launchTiles(layout: Layout, tile: Tile): Launch {
  const { operation } = layout;
  const struct = new StructWriter().int32(operation.dstCode).int32(operation.srcCode);
  writeSource(struct, tile, operation.perPack);
  writeDestination(struct, layout, tile);
  writeAxes(struct, operation.dstWidth, tile);
  if (operation.scales) writeFactorTable(struct.skipTo(STRUCT_BYTES), tile.shape, tile.image);
  return {
    kernel: kernelFor(operation),
    blocks: tile.blocks,
    struct: struct.finish(),
    srcShift: tile.source.lowest * operation.srcWidth,
  };
}

function kernelFor({ name, casts, scales, dstCode, srcCode }: Operation): string {
  const family = scales ? 'scaled_tile' : 'tile';
  const cast = casts ? `${CAST_DTYPES[srcCode]}_to_${CAST_DTYPES[dstCode]}` : '';
  return `${family}_${FUSED[family].has(cast) ? cast : name}`;
}

function writeSource(struct: StructWriter, { image, source }: Tile, perPack: number): void {
  const { length, firstTileStart, runs, packsPerRun, lastRunStart } = source;
  struct.int32(length).int32(firstTileStart);
  struct.int32(lastRunStart + packsPerRun * perPack);
  struct.int32(image.runLength).int32(runs * packsPerRun);
  struct.int32(packsPerRun).smallDivisor(packsPerRun);
  struct.int32(0).int32(image.runAxes.length);
}

function prefetchFor(layout: Layout, { inWords }: Table) {
  const runBytes = splitRunBytes(layout);
  if (!inWords && runBytes < SHORT_SPLIT_RUN) return 'elements';
  return runBytes <= LONG_SPLIT_RUN ? 'rowEnds' : 'nothing';
}

function writeDestination(struct: StructWriter, layout: Layout, tile: Tile): void {
  const { dstWidth } = layout.operation;
  const { columnAxes, rowAxes, columns, rows, slots } = tile.table;
  const { bySrc } = tile.shape;

  let origin = 0;
  for (const { src, extent, image } of bySrc) {
    if (src < 0) origin += (extent - 1) * image * dstWidth;
  }

  const firstColumnAxis = tile.image.runAxes.length;
  const firstRowAxis = firstColumnAxis + columnAxes.length;
  struct.int32(STORE_MODES[tile.mode]).int32(origin);
  struct.int32(PREFETCHES[prefetchFor(layout, tile.table)]);
  struct.int32(columnAxes.reduce((offset, { extent, dst }) => offset + (extent - 1) * dst, 0));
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
