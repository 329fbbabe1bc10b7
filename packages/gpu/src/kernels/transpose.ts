// Plans launches of kernels/transpose.cu. See kernels/transpose.cuh for the method and the struct.
import { PACK_BYTES, SECTOR_BYTES, THREADS, WORD_BYTES } from './launcher.js';
import { type Axis, evenPieces, type Launch, type Operation, perWord, roundUp } from './layout.js';
import { MAX_MERGED_AXES, type Matrix } from './matrix.js';
import { StructWriter } from './struct.js';

// These mirror the kernel.
const MAX_COLUMNS = 1024;
const LANES = 32;
const MERGED_AXIS_BYTES = 16;
export const imageBytes = ({ dstWidth, srcWidth }: Operation) =>
  (srcWidth === 1 && dstWidth > 1 ? 27 : 20) * 1024;

/** Tiles across a matrix after which those below are due, while the lines they share are cached. */
const BAND_TILES = 512;
/** With no more tiles down a matrix, they go first: the neighbours across are then still near. */
const FEW_TILES = 16;

interface Deal {
  readonly slots: number;
  readonly linesAtOnce: number;
}

export interface Transpose {
  readonly matrix: Matrix;
  readonly tileColumns: number;
  readonly tileRows: number;
  /** Tiles in one matrix. */
  readonly across: number;
  readonly down: number;
  /** In the image: from one row to the next, and after each reading slot's rows. */
  readonly pitch: number;
  readonly gap: number;
  readonly reading: Deal;
  readonly writing: Deal;
}

const deal = (slots: number, threads: number): Deal => ({
  slots,
  linesAtOnce: Math.floor(threads / slots),
});

/** Fits a tile that reads about `runBytes` of each column, or more if it has all the columns. */
export function fitTranspose(matrix: Matrix, operation: Operation, runBytes: number): Transpose {
  const { columns, rows, overlap } = matrix;
  const { dstWidth, srcWidth, perPack } = operation;
  const perSector = SECTOR_BYTES / dstWidth;
  const rowsPerSlot = perWord(srcWidth);
  // See `readWords`.
  const spareSlots = rowsPerSlot > 1 ? 1 : 0;
  const readers = THREADS - (spareSlots * THREADS) / LANES;
  const cutRows = (wanted: number): number => {
    const most = Math.min(wanted, THREADS);
    if (rows <= most) return rows;
    const lines = Math.ceil(readers / (most / rowsPerSlot + spareSlots));
    return evenPieces(rows, (Math.floor(readers / lines) - spareSlots) * rowsPerSlot, rowsPerSlot);
  };

  // Slots lie an odd number of units apart in the image, which spreads them over the banks.
  const unit = Math.max(WORD_BYTES, perPack * dstWidth);
  const units = Math.floor((imageBytes(operation) - PACK_BYTES) / unit);
  let tileRows = cutRows(runBytes / srcWidth);
  const unitsPerSlot = (Math.floor(units / Math.ceil(tileRows / rowsPerSlot)) - 1) | 1;
  const fitting = (Math.floor(unitsPerSlot / rowsPerSlot) * unit) / dstWidth;
  const room = Math.min(fitting, MAX_COLUMNS, (THREADS * PACK_BYTES) / dstWidth);
  const whole = columns <= room;
  const tileColumns = whole
    ? roundUp(columns, perSector)
    : evenPieces(columns, room - overlap, perSector);
  const pitch = roundUp(Math.min(tileColumns + overlap, columns) * dstWidth, unit);
  const slotUnits = ((rowsPerSlot * pitch) / unit) | 1;
  if (whole) tileRows = Math.max(tileRows, cutRows(Math.floor(units / slotUnits) * rowsPerSlot));

  return {
    matrix,
    tileColumns,
    tileRows,
    across: Math.ceil(columns / tileColumns),
    down: Math.ceil(rows / tileRows),
    pitch,
    gap: slotUnits * unit - rowsPerSlot * pitch,
    reading: deal(Math.ceil(tileRows / rowsPerSlot) + spareSlots, readers),
    writing: deal((tileColumns * dstWidth) / PACK_BYTES, THREADS),
  };
}

/** How far below their first element some axes reach. */
const depthOf = (axes: readonly Axis[], strideOf: (axis: Axis) => number): number =>
  axes.reduce((depth, axis) => depth - (axis.size - 1) * Math.min(strideOf(axis), 0), 0);

const inSource = ({ src }: Axis) => src;
/** Rows are numbered upward through the source, so a flipped axis runs down the destination. */
const inDestination = ({ dst, src }: Axis) => (src < 0 ? -dst : dst);

export function launchTranspose(transpose: Transpose, operation: Operation): Launch {
  const { matrix, tileColumns, tileRows, across, down } = transpose;
  const { columnAxes, rowAxes, stackAxes } = matrix;
  const struct = new StructWriter().int32(operation.dstCode).int32(operation.srcCode);
  struct.int32(depthOf(stackAxes, inSource));
  writeMergedAxes(struct, matrix.columns, columnAxes, inSource);
  writeMergedAxes(struct, matrix.rows, rowAxes, inDestination);
  struct.int32(tileColumns).int32(tileRows).int32(matrix.overlap);
  struct.int32(transpose.pitch).int32(transpose.gap);
  for (const { slots, linesAtOnce } of [transpose.reading, transpose.writing]) {
    struct.int32(slots).int32(linesAtOnce).smallDivisor(slots);
  }

  const band = down <= FEW_TILES ? 1 : evenPieces(across, BAND_TILES, 1);
  const still = { dst: 0, src: 0, column: 0, row: 0 };
  const grid = [
    { ...still, size: band, column: tileColumns },
    { ...still, size: down, row: tileRows },
    { ...still, size: Math.ceil(across / band), column: band * tileColumns },
    ...stackAxes.map((axis) => ({ ...still, ...axis })),
  ].filter(({ size }) => size > 1);
  struct.int32(grid.length);
  for (const { size, dst, src, column, row } of grid) {
    struct.divisor(size).int32(dst).int32(src).int32(column).int32(row);
  }
  return {
    kernel: `transpose_${operation.name}`,
    blocks: grid.reduce((blocks, { size }) => blocks * size, 1),
    struct: struct.finish(),
    srcShift: -depthOf([...columnAxes, ...rowAxes, ...stackAxes], inSource) * operation.srcWidth,
  };
}

function writeMergedAxes(
  struct: StructWriter,
  size: number,
  axes: readonly Axis[],
  strideOf: (axis: Axis) => number,
): void {
  struct.int32(size).int32(depthOf(axes, strideOf)).int32(axes.length);
  for (const axis of axes) struct.divisor(axis.size).int32(strideOf(axis));
  struct.skip((MAX_MERGED_AXES - axes.length) * MERGED_AXIS_BYTES);
}
