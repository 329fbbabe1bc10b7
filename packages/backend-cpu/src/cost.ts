// Estimates what a tiled copy takes, to choose how it runs.
import { BYTES_PER_NS, INLINE_NS, MiB } from './pieces.js';
import {
  type Dim,
  FEW_ELEMENTS,
  LINE,
  PAGE,
  Pack,
  type Sizes,
  sizeOf,
  type Tiling,
  Unpack,
} from './tiling.js';

/** A copy that moves this much leaves little in the cache, so its writes go straight to memory. */
export const CACHE_BYTES = 32 * MiB;

/** `INLINE_NS` allows for memory that proves to be in the cache. Work takes its time either way. */
const INLINE_WORK_NS = 5_500;
/** For a loop that moves one cell at a time, one that rearranges them in vectors, and starting a row. */
const CELL_NS = 0.4;
const SHUFFLED_CELL_NS = 0.15;
const ROW_NS = 5;
/** For each byte that stops in a tile. */
const PACKED_BYTE_NS = 0.012;
/** Lines a page apart share a set of the first-level cache. More than these evict each other. */
const MOST_ROWS_IN_SET = 4;

export interface Cost {
  /** Roughly how long one core would take. */
  readonly ns: number;
  /** Other threads would not finish it any sooner. */
  readonly isShort: boolean;
  /** Much of the source is likely to come from memory. */
  readonly isDistant: boolean;
  /** Rows that lie apart in the destination are better packed straight into it than into a tile. */
  readonly isDirect: boolean;
  readonly outgrowsCache: boolean;
  readonly dstBytes: number;
}

export function costOf(
  { dstWidth, srcWidth, count }: Sizes,
  tiling: Tiling,
  conversionNs: number,
): Cost {
  const dstBytes = count * dstWidth;
  const nbytes =
    count <= FEW_ELEMENTS
      ? dstBytes + count * srcWidth
      : bytesTouched(tiling, 'dst', dstWidth) + bytesTouched(tiling, 'src', srcWidth);
  const isInOrder = tiling.pack === Pack.none || tiling.pack === Pack.strided;
  const rowsNs = isInOrder ? sizeOf(tiling.rows) * ROW_NS : 0;
  const workNs = count * (rearrangingNs(tiling, srcWidth) + conversionNs) + rowsNs;
  const ns = Math.max(nbytes / BYTES_PER_NS, workNs);
  const isDistant = nbytes >= CACHE_BYTES / 2;
  return {
    ns,
    isShort: ns < INLINE_NS && workNs < INLINE_WORK_NS,
    isDistant,
    isDirect: !isDistant && suitsDirectWrites(tiling, dstWidth),
    // Writes in order are quick even through a cache that holds only most of the copy.
    outgrowsCache: nbytes >= (isInOrder ? 1.5 : 1) * CACHE_BYTES && dstBytes >= CACHE_BYTES / 2,
    dstBytes,
  };
}

/** The loops write a little of each row in turn, which is quick only while all stay in the cache. */
function suitsDirectWrites({ pack, unpack, cell, rows, rowBlock }: Tiling, width: number): boolean {
  if (unpack !== Unpack.rows) return false;
  // A gather writes eight cells of a row at a time, so it is done with the lines of wide ones.
  if (pack === Pack.gather) return 8 * cell * width >= LINE;
  if (pack !== Pack.transpose) return false;
  const rowsInSet = new Uint8Array(PAGE / LINE);
  for (let row = 0; row < Math.min(rowBlock, rowsInSet.length); row++) {
    const set = Math.floor((dstOffset(rows, row) & (PAGE - 1)) / LINE);
    if (++rowsInSet[set] > MOST_ROWS_IN_SET) return false;
  }
  return true;
}

function dstOffset(dims: readonly Dim[], index: number): number {
  let [offset, rest] = [0, index];
  for (const { size, dst } of dims) {
    offset += (rest % size) * dst;
    rest = Math.floor(rest / size);
  }
  return offset;
}

/** For one element. */
function rearrangingNs({ pack, unpack, cell }: Tiling, srcWidth: number): number {
  const cellNs = pack === Pack.gather ? CELL_NS : SHUFFLED_CELL_NS;
  const packing = pack === Pack.none ? 0 : cellNs / cell + srcWidth * PACKED_BYTE_NS;
  if (unpack === Unpack.scatter) return packing + CELL_NS / cell;
  return unpack === Unpack.strided ? packing + SHUFFLED_CELL_NS : packing;
}

/** In whole cache lines, gaps included. What is broadcast counts only once. */
function bytesTouched(tiling: Tiling, side: 'dst' | 'src', width: number): number {
  const distance = (dim: Dim) => Math.abs(dim[side]);
  const dims = tiling.columns.concat(tiling.rows, tiling.outer);
  let [runBytes, runs] = [tiling.cell * width, 1];
  for (const dim of dims.sort((a, b) => distance(a) - distance(b))) {
    if (distance(dim) <= runBytes + LINE) runBytes += (dim.size - 1) * distance(dim);
    else runs *= dim.size;
  }
  return runs * (runBytes + LINE);
}
