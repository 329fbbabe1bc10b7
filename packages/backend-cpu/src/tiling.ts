// Chooses the loops and the blocking for a copy.
//
// A copy's dimensions are dealt to three axes. Columns are those that lie closest together in the
// destination, rows usually those closest in the source, and the rest are outer. A tile is a block
// of rows by a block of columns, so it reads and writes whole cache lines whatever the layouts.
// It is *packed* from the source into a dense buffer that stays in the cache, converted there, and
// *unpacked* into the destination. Each loop therefore handles a layout or a cast, never both.
import type { CopyPlan } from '@tensorferry/core';
import { KiB } from './pieces.js';

/** How a tile is read. In the order of native/copy.h. */
export const Pack = {
  /** Rows are dense, and used where they lie. */
  none: 0,
  /** Row by row, along one dimension. */
  strided: 1,
  /** Cell by cell. */
  gather: 2,
  /** Columns are dense for `rowRun` rows. */
  transpose: 3,
  /** The same, for two to four columns. */
  interleave: 4,
  /** Two to four rows that together are dense. */
  deinterleave: 5,
} as const;

/** How a tile is written. In the order of native/copy.h. */
export const Unpack = {
  /** The whole tile is dense. */
  dense: 0,
  /** Each row is dense. */
  rows: 1,
  /** Row by row, along one dimension. */
  strided: 2,
  /** Cell by cell. */
  scatter: 3,
} as const;

/** Strides are in bytes. */
export interface Dim {
  readonly size: number;
  readonly dst: number;
  readonly src: number;
  /** How its index moves through the scales and biases, if it does. */
  readonly factor: 1 | 0 | -1;
}

export interface Tiling {
  readonly pack: (typeof Pack)[keyof typeof Pack];
  readonly unpack: (typeof Unpack)[keyof typeof Unpack];
  /** Elements in a cell: a short run that is dense on both sides, and moves as one. */
  readonly cell: number;
  readonly rowRun: number;
  /** Each axis lists its dimensions innermost first. */
  readonly columns: readonly Dim[];
  readonly rows: readonly Dim[];
  readonly outer: readonly Dim[];
  readonly columnBlock: number;
  readonly rowBlock: number;
  /** Bytes from the addresses of index [0, 0, ...] to where the loops start. */
  readonly dstStart: number;
  readonly srcStart: number;
}

export type Sizes = Pick<CopyPlan, 'dstWidth' | 'srcWidth' | 'count'>;

const NO_DIMS: readonly Dim[] = [];
export const LINE = 64;
export const PAGE = 4 * KiB;
const LANE = 16;
/** The most cells along a side of a tile whose offsets the loops look up: native/copy.h. */
const MAX_BLOCK = 2048;
/** Up to this many elements, a better loop would save less than choosing it costs. */
export const FEW_ELEMENTS = 256;
/** Dense runs this long are copied one by one; shorter ones become cells. */
const LONG_RUN_BYTES = 512;
/** A strided dimension this long is worth a loop of its own. */
const LONG_ROW = 16;
/** A tile that is read in order stays in the first-level cache. */
const ROW_TILE_BYTES = 16 * KiB;
const SECOND_LEVEL_BYTES = 256 * KiB;
/** A tile that is turned is larger, so that both sides have long runs. */
const TURNED_TILE_BYTES = 32 * KiB;
const DST_RUN_BYTES = 256;
/** A side of a tile that is this long gains nothing from another dimension. */
const AMPLE_RUN_BYTES = 4 * KiB;
/** A smaller tile spends too long in setting up its loops. */
const SMALL_TILE_BYTES = 2 * KiB;
/** Rows that are used where they lie need no room in the cache. */
const UNPACKED_TILE_BYTES = 64 * KiB;
const ENOUGH_TILES = 64;

export function tileCopy(plan: CopyPlan, factorDim?: number): Tiling {
  const { shape, dstStrides, srcStrides, dstWidth, srcWidth } = plan;
  const dimAt = (index: number): Dim => ({
    size: shape[index] as number,
    dst: (dstStrides[index] as number) * dstWidth,
    src: (srcStrides[index] as number) * srcWidth,
    factor: index === factorDim ? 1 : 0,
  });
  const inner = dimAt(shape.length - 1);
  const rest: Dim[] = [];
  for (let index = shape.length - 2; index >= 0; index--) rest.push(dimAt(index));

  if (rest.length === 0 || plan.count <= FEW_ELEMENTS) return tileByRows(plan, inner, rest);
  if (inner.dst === dstWidth && inner.src === srcWidth) {
    const isLong =
      inner.size * Math.max(dstWidth, srcWidth) >= LONG_RUN_BYTES && inner.size * srcWidth >= LINE;
    if (isLong) return tileByRows(plan, inner, rest);
    const tiling = tileByCells(plan, inner.size, rest);
    // A stop in a tile costs more than starting each run, unless it joins them up in memory.
    const casts = plan.srcDType !== plan.dstDType;
    const stopsInVain = tiling.unpack === Unpack.scatter || (casts && isCached(plan));
    const fillsLines = inner.size * Math.min(dstWidth, srcWidth) >= LINE;
    return stopsInVain && fillsLines ? tileByRows(plan, inner, rest) : tiling;
  }
  const hasVectorLoop = inner.src === 0 || inner.src === -srcWidth;
  const isLong = inner.size >= LONG_ROW || (hasVectorLoop && inner.size * srcWidth >= LINE / 2);
  if (!isLong) return tileByCells(plan, 1, [inner, ...rest]);
  const reuse = reuseDistance(inner, rest);
  if (reuse === 0) return tileByRows(plan, inner, rest);
  const tiling = tileByCells(plan, 1, [inner, ...rest]);
  if (isCached(plan) && turnsPoorly(plan, inner, tiling)) return tileByRows(plan, inner, rest);
  // With no vector loop to turn a tile, it is quicker to read close elements again from the cache.
  const rereadsQuickly = Math.abs(inner.src) <= LINE / 2 && reuse <= SECOND_LEVEL_BYTES;
  return tiling.pack === Pack.gather && rereadsQuickly ? tileByRows(plan, inner, rest) : tiling;
}

const isCached = ({ dstWidth, srcWidth, count }: Sizes): boolean =>
  count * Math.max(dstWidth, srcWidth) <= SECOND_LEVEL_BYTES;

/** Turning moves only a few wide elements at once, or leaves each to be moved a second time. */
function turnsPoorly(plan: CopyPlan, inner: Dim, { rowRun }: Tiling): boolean {
  const isWide = plan.srcWidth >= 8 && plan.srcDType === plan.dstDType;
  return inner.dst !== plan.dstWidth || (isWide && rowRun * plan.srcWidth < LINE);
}

/** In the destination's order: the bytes of the source that pass before it goes back over them. */
function reuseDistance(inner: Dim, rest: readonly Dim[]): number {
  const step = Math.abs(inner.src);
  const last = rest.findLastIndex(({ src }) => src !== 0 && Math.abs(src) < step);
  return last < 0 ? 0 : inner.size * step * sizeOf(rest.slice(0, last));
}

/** Halves a tile until a copy has enough of them for threads to share evenly. */
function shareable({ dstWidth, srcWidth, count }: Sizes, most: number, least: number): number {
  const nbytes = count * Math.max(dstWidth, srcWidth);
  // A copy of one tile is packed straight into its destination.
  if (nbytes <= 1.5 * most) return most;
  let bytes = most;
  while (bytes > least && nbytes < ENOUGH_TILES * bytes) bytes /= 2;
  return bytes;
}

/** Follows the destination's order, with its innermost dimension as the columns. */
export function tileByRows(sizes: Sizes, inner: Dim, rest: readonly Dim[]): Tiling {
  const { dstWidth, srcWidth } = sizes;
  const isDirect = inner.src === srcWidth && inner.dst === dstWidth;
  // Cutting a long row more finely would only start its loop more often.
  const directBytes =
    inner.size * dstWidth < ROW_TILE_BYTES / 2
      ? shareable(sizes, UNPACKED_TILE_BYTES, ROW_TILE_BYTES)
      : UNPACKED_TILE_BYTES;
  const tileBytes = isDirect ? directBytes : ROW_TILE_BYTES;
  const capacity = tileBytes / Math.max(dstWidth, srcWidth);
  const columnBlock = Math.min(inner.size, capacity);
  const rowBlock = Math.min(sizeOf(rest), Math.floor(capacity / columnBlock), MAX_BLOCK);
  const isDense = rowBlock === 1 || areDense(rest, 'dst', inner.size * dstWidth);
  return {
    pack: inner.src === srcWidth ? Pack.none : Pack.strided,
    unpack: inner.dst !== dstWidth ? Unpack.strided : isDense ? Unpack.dense : Unpack.rows,
    cell: 1,
    rowRun: 1,
    columns: [inner],
    rows: rest,
    outer: NO_DIMS,
    columnBlock,
    rowBlock,
    dstStart: 0,
    srcStart: 0,
  };
}

/** `dims` are in the destination's order. */
function tileByCells(sizes: Sizes, cell: number, dims: readonly Dim[]): Tiling {
  const dstCell = cell * sizes.dstWidth;
  const srcCell = cell * sizes.srcWidth;
  const cellBytes = Math.max(dstCell, srcCell);
  const dealt = dealDims(dims, dstCell, srcCell);
  const { columns, outer } = dealt;
  // Rows may run either way, so they run forwards through the source.
  const backwards = dealt.rows.filter((dim) => dim.src < 0);
  const rows = dealt.rows.map(
    (dim): Dim =>
      dim.src < 0
        ? { size: dim.size, dst: -dim.dst, src: -dim.src, factor: dim.factor && -1 }
        : dim,
  );

  const columnCount = sizeOf(columns);
  const rowCount = sizeOf(rows);
  const rowRun = sizeOf(densePrefix(rows, 'src', srcCell));
  const pack = choosePack(columns, rows, rowRun, srcCell);

  // Rows that start within a cache line are slow at both ends, so they are made longer.
  const stretch = rows.some((dim) => dim.dst % LINE !== 0) ? 2 : 1;
  const isTurned = rowCount > 1 && Math.min(columnCount * dstCell, rowCount * srcCell) > LINE;
  const tileBytes = isTurned
    ? shareable(sizes, TURNED_TILE_BYTES * stretch ** 2, TURNED_TILE_BYTES)
    : ROW_TILE_BYTES;
  const capacity = Math.floor(tileBytes / cellBytes);
  const rowStep = rowsKeptTogether(pack, rowCount, rowRun);
  // Rows that lie far apart in the source gain nothing from being in one tile.
  const sharesLines = rows.some((dim) => dim.src <= srcCell + LINE);
  const wanted = Math.max(
    (DST_RUN_BYTES * stretch) / dstCell,
    Math.sqrt(capacity) / 2,
    sharesLines ? capacity / rowCount : capacity,
  );
  const widest = blockOf(columnCount, Math.min(wanted, capacity / rowStep), dstCell);
  const columnBlock =
    pack === Pack.transpose ? offCacheSets(widest, rowRun, srcCell) : inWholeTurns(widest, columns);
  const rowSteps = Math.floor(blockOf(rowCount, capacity / columnBlock, srcCell) / rowStep);
  const rowBlock = Math.max(rowSteps, 1) * rowStep;

  const isDense =
    rowBlock === 1 || (columnBlock === columnCount && areDense(rows, 'dst', columnCount * dstCell));
  const denseUnpack = isDense ? Unpack.dense : Unpack.rows;
  return {
    pack,
    unpack: areDense(columns, 'dst', dstCell) ? denseUnpack : Unpack.scatter,
    cell,
    rowRun,
    columns,
    rows,
    outer,
    columnBlock,
    rowBlock,
    dstStart: backwards.reduce((sum, dim) => sum + (dim.size - 1) * dim.dst, 0),
    srcStart: backwards.reduce((sum, dim) => sum + (dim.size - 1) * dim.src, 0),
  };
}

/** Grows the columns in the destination's order and the rows in the source's, shorter side first. */
function dealDims(dims: readonly Dim[], dstCell: number, srcCell: number) {
  const distance = (dim: Dim) => Math.abs(dim.src) || Number.MAX_VALUE;
  const bySource = dims.toSorted((a, b) => distance(a) - distance(b));
  const columns = dims.slice(0, 1);
  const rows: Dim[] = [];
  const isFree = (dim: Dim) => !columns.includes(dim) && !rows.includes(dim);

  const suitsColumns = (dim: Dim, columnBytes: number) =>
    isFree(dim) && columnBytes < (dim.dst === columnBytes ? AMPLE_RUN_BYTES : LINE);

  const suitsRows = (dim: Dim, rowBytes: number, columnBytes: number) => {
    if (isDeinterleave(columns, rows, srcCell)) return false;
    const tileBytes = sizeOf(rows) * columnBytes;
    // Short rows are written quickly only while they follow each other.
    const breaksDenseTile =
      columnBytes <= LINE && areDense(rows, 'dst', columnBytes) && dim.dst !== tileBytes;
    if (breaksDenseTile && rowBytes >= 2 * LINE) return false;
    if (Math.abs(dim.src) === rowBytes) return rowBytes < AMPLE_RUN_BYTES;
    const sharesLines = rowBytes < LINE && columns.some((other) => distance(dim) < distance(other));
    return sharesLines || (tileBytes < SMALL_TILE_BYTES && sizeOf(rows) <= MAX_BLOCK / 8);
  };

  for (;;) {
    const columnBytes = sizeOf(columns) * dstCell;
    const rowBytes = sizeOf(rows) * srcCell;
    let column: Dim | undefined = dims[columns.length];
    let row = bySource.find(isFree);
    if (column && !suitsColumns(column, columnBytes)) column = undefined;
    if (row && !suitsRows(row, rowBytes, columnBytes)) row = undefined;
    const isTiny = column === row && column !== undefined && column.size * columnBytes <= LINE;
    // Rows narrower than a lane can only be written piecemeal.
    const isNarrow = rows.length > 0 && (columnBytes <= rowBytes || columnBytes < LANE);
    if (column && (!row || isTiny || isNarrow)) {
      columns.push(column);
    } else if (row) {
      rows.push(row);
    } else {
      return { columns, rows, outer: dims.filter(isFree) };
    }
  }
}

const fitsVectors = (cellBytes: number) => cellBytes <= 8 && LANE % cellBytes === 0;

function isDeinterleave(columns: Dim[], rows: Dim[], srcCell: number): boolean {
  const channels = rows[0];
  return (
    rows.length === 1 &&
    channels !== undefined &&
    channels.size <= 4 &&
    Math.abs(channels.src) === srcCell &&
    fitsVectors(srcCell) &&
    sizeOf(columns) >= 2 * LINE &&
    areDense(columns, 'src', channels.size * srcCell)
  );
}

function choosePack(columns: Dim[], rows: Dim[], rowRun: number, srcCell: number) {
  const columnCount = sizeOf(columns);
  if (isDeinterleave(columns, rows, srcCell)) return Pack.deinterleave;
  if (fitsVectors(srcCell)) {
    if (columnCount <= 4 && rowRun >= LINE) return Pack.interleave;
    if (rowRun * srcCell >= LANE && Math.min(rowRun, columnCount) > 2) return Pack.transpose;
  }
  return Pack.gather;
}

/** The loops for dense columns need a tile to hold whole runs, unless there is only one. */
function rowsKeptTogether(pack: Tiling['pack'], rowCount: number, rowRun: number): number {
  if (pack === Pack.deinterleave) return rowCount;
  return (pack === Pack.transpose || pack === Pack.interleave) && rowRun < rowCount ? rowRun : 1;
}

/** A block of about `wanted` cells: the whole axis if that is close, else whole cache lines. */
function blockOf(count: number, wanted: number, cellBytes: number): number {
  if (count <= Math.min(1.5 * wanted, MAX_BLOCK)) return count;
  const perLine = LINE / Math.min(cellBytes & -cellBytes, LINE);
  const step = perLine <= wanted ? perLine : 1;
  return Math.min(Math.max(Math.floor(wanted / step), 1) * step, MAX_BLOCK);
}

/** Blocks that cut only the outermost dimension share their offsets, so those are found once. */
function inWholeTurns(block: number, dims: readonly Dim[]): number {
  const turn = sizeOf(dims.slice(0, -1));
  return turn <= block / 16 ? block - (block % turn) : block;
}

/** A transpose writes a vector's worth of rows at once, which evict each other if a page apart. */
function offCacheSets(columns: number, rows: number, cellBytes: number): number {
  const pitch = columns * cellBytes;
  const rowsInOneSet = (Math.min(rows, LINE / cellBytes) * Math.min(pitch & -pitch, PAGE)) / PAGE;
  return rowsInOneSet > 4 ? columns - LINE / cellBytes : columns;
}

export function sizeOf(dims: readonly Dim[]): number {
  let size = 1;
  for (const dim of dims) size *= dim.size;
  return size;
}

/** The leading dimensions that step through one side with no gaps, `unit` bytes at a time. */
function densePrefix(dims: readonly Dim[], side: 'dst' | 'src', unit: number): readonly Dim[] {
  let stride = unit;
  for (const [index, dim] of dims.entries()) {
    if (dim[side] !== stride) return dims.slice(0, index);
    stride *= dim.size;
  }
  return dims;
}

function areDense(dims: readonly Dim[], side: 'dst' | 'src', unit: number): boolean {
  return densePrefix(dims, side, unit).length === dims.length;
}
