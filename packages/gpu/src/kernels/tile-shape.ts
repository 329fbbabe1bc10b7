// Chooses the box of indices that one block copies.
import type { Axis, Layout } from './layout.js';

/** Device memory is read and written in pieces of this many bytes. */
export const SECTOR_BYTES = 32;

/** The most entries in a scaled tile's table of factors: `kMaxPeriod` in kernels/scaled.cu. */
export const MAX_PERIOD = 512;

/** A tile may be this much over its volume to take in the whole of an axis. */
const SLACK = 1.15;

/** The ends of misaligned runs cost more to write than to read, so written runs are made longer. */
const SPLIT_SECTOR_BIAS = 3;

/** The runs, in bytes, worth writing in whole sectors. Shorter ones would mostly overlap. */
const OVERLAPPED_RUNS = { min: 7 * SECTOR_BYTES, max: 16 * SECTOR_BYTES };

/** An axis of the copy, and a tile's part of it. */
export interface TileAxis extends Axis {
  extent: number;
  /** Its stride in the image, in elements. */
  image: number;
}

export interface TileShape {
  /** Every axis, in the destination's order. */
  readonly byDst: readonly TileAxis[];
  /** Those that move through the source, in its order. */
  readonly bySrc: readonly TileAxis[];
  /** Elements that neighbours share along the first axis, on purpose. They count in its extent. */
  readonly overlap: number;
}

export const isCut = ({ size, extent }: TileAxis): boolean => extent < size;

export const pieceCount = ({ size, extent }: TileAxis): number => Math.ceil(size / extent);

/**
 * The length, at most `most`, of equal pieces that cover `size` with little overlap. It is a round
 * number where it can be, so that the pieces keep the alignment of the first.
 */
export function pieceLength(size: number, most: number, width: number): number {
  if (size <= most) return size;
  const power = 1 << (31 - Math.clz32(most));
  const grain = Math.max(1, Math.min(power / 2, Math.max(power / 8, SECTOR_BYTES / width)));
  const pieces = Math.ceil(size / (most - (most % grain)));
  return Math.ceil(size / pieces / grain) * grain;
}

/** Follows one side's contiguous run as the tile grows. */
class Run {
  #next = 0;
  #length = 1;

  constructor(
    readonly axes: readonly TileAxis[],
    readonly side: 'dst' | 'src',
    readonly width: number,
  ) {}

  /** The axis that would lengthen the run, if one can. */
  open(): TileAxis | undefined {
    for (; this.#next < this.axes.length; this.#next++) {
      const axis = this.axes[this.#next];
      const stride = Math.abs(this.side === 'dst' ? axis.dst : axis.src);
      if ((stride - this.#length) * this.width >= SECTOR_BYTES) break;
      if (isCut(axis)) return axis;
      this.#length += (axis.size - 1) * stride;
    }
    return undefined;
  }

  /** The run's bytes, given the axis that `open` returned. */
  bytes(axis: TileAxis): number {
    return axis.extent * Math.abs(this.side === 'dst' ? axis.dst : axis.src) * this.width;
  }
}

/** Whether the destination's runs will start inside sectors. Short strides lie within a run. */
function splitsSectors({ axes, operation, dstPhase }: Layout): boolean {
  let bits = dstPhase;
  for (const { dst } of axes) {
    const stride = dst * operation.dstWidth;
    if (stride > 2 * SECTOR_BYTES) bits |= stride;
  }
  return bits % SECTOR_BYTES !== 0;
}

/** Doubles the shorter of the two sides' runs until the tile holds about `volume` elements. */
export function shapeTile(layout: Layout, volume: number): TileShape {
  const { dstWidth, srcWidth } = layout.operation;
  const byDst = layout.axes.map(({ size, dst, src, picksFactor }) => ({
    size,
    dst,
    src,
    picksFactor,
    extent: 1,
    image: 0,
  }));
  const bySrc: TileAxis[] = [];
  for (const axis of byDst) {
    if (axis.src === 0) continue;
    // An insertion sort: `Array.sort` alone would take longer than the rest of the planning.
    let at = bySrc.length;
    for (; at > 0 && Math.abs(bySrc[at - 1].src) > Math.abs(axis.src); at--) {
      bySrc[at] = bySrc[at - 1];
    }
    bySrc[at] = axis;
  }

  let held = 1;
  const grow = (axis: TileAxis | undefined): boolean => {
    if (axis === undefined) return false;
    const others = held / axis.extent;
    const whole = axis.size < 3 * axis.extent && axis.size * others <= volume * SLACK;
    const extent = whole ? axis.size : Math.min(2 * axis.extent, Math.floor(volume / others));
    if (extent <= axis.extent || (axis.picksFactor && extent > MAX_PERIOD)) return false;
    axis.extent = extent;
    held = others * extent;
    return true;
  };

  const misaligned = splitsSectors(layout);
  const dstBias = misaligned ? SPLIT_SECTOR_BIAS : 1;
  const dstRun = new Run(byDst, 'dst', dstWidth);
  const srcRun = new Run(bySrc, 'src', srcWidth);
  for (let grew = true; grew; ) {
    const dst = dstRun.open();
    const src = srcRun.open();
    const srcFirst = dst && src && srcRun.bytes(src) * dstBias < dstRun.bytes(dst);
    grew =
      (srcFirst ? grow(src) || grow(dst) : grow(dst) || grow(src)) ||
      byDst.some((axis) => isCut(axis) && grow(axis));
  }

  const width = Math.min(dstWidth, srcWidth);
  for (const axis of byDst) axis.extent = pieceLength(axis.size, axis.extent, width);
  const overlaps = misaligned && gainsByOverlap(layout, byDst[0], bySrc[0]);
  return { byDst, bySrc, overlap: overlaps ? overlapAlong(byDst[0], dstWidth) : 0 };
}

/** The overlap is read twice, so reading must be cheap, and most tiles must have two neighbours. */
function gainsByOverlap({ operation }: Layout, alongDst: TileAxis, alongSrc?: TileAxis): boolean {
  const { dstWidth, srcWidth } = operation;
  const { size, dst, extent } = alongDst;
  const cheapToRead = srcWidth <= dstWidth && Math.abs(alongSrc?.src ?? 1) === 1;
  const bytes = extent * dstWidth;
  const worthwhile = bytes >= OVERLAPPED_RUNS.min && bytes <= OVERLAPPED_RUNS.max;
  return cheapToRead && worthwhile && dst === 1 && size >= 4 * extent;
}

/** Shortens the extent to whole sectors and an overlap. See Note [Whole sectors] in the kernel. */
function overlapAlong(axis: TileAxis, width: number): number {
  const perSector = SECTOR_BYTES / width;
  const overlap = perSector - 1;
  axis.extent = Math.floor((axis.extent - overlap) / perSector) * perSector + overlap;
  return overlap;
}
