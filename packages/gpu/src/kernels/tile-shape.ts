// Chooses the box of indices that one block copies.
import { SECTOR_BYTES } from './launcher.js';
import { type Axis, evenPieces, type Layout } from './layout.js';

/** The most entries in a scaled tile's table of factors: `kMaxPeriod` in kernels/scaled.cu. */
export const MAX_PERIOD = 256;

/** A tile may be this much over its volume to take in the whole of an axis. */
const SLACK = 1.15;

/** The ends of misaligned runs cost more to write than to read, so written runs are made longer. */
const SPLIT_SECTOR_BIAS = 3;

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
}

/** A way to shape a tile. */
export interface Style {
  /** How many times longer the destination's runs should be than the source's. */
  readonly dstBias: number;
  /** Whether to keep to round extents, which stay aligned but waste more. */
  readonly round: boolean;
  /** Whether to use up the room that cutting into equal pieces leaves. */
  readonly topUp: boolean;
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
  return evenPieces(size, most, grain);
}

/** Whether an axis carries on a run of `length` elements, with a gap of less than a sector. */
const adjoins = (stride: number, length: number, width: number): boolean =>
  (stride - length) * width < SECTOR_BYTES;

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
      if (!adjoins(stride, this.#length, this.width)) break;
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

/** Serves most copies well. */
export function usualStyle(layout: Layout): Style {
  return { dstBias: splitsSectors(layout) ? SPLIT_SECTOR_BIAS : 1, round: true, topUp: false };
}

/** How many runs a tile has on one side, and their length, short gaps included. */
export function runsOf(
  shape: TileShape,
  side: 'dst' | 'src',
  width: number,
): { count: number; nbytes: number } {
  let length = 1;
  let count = 1;
  let open = true;
  for (const axis of side === 'dst' ? shape.byDst : shape.bySrc) {
    const stride = Math.abs(axis[side]);
    open &&= adjoins(stride, length, width);
    if (open) length += (axis.extent - 1) * stride;
    else count *= axis.extent;
    open &&= !isCut(axis);
  }
  return { count, nbytes: length * width };
}

/** Doubles the shorter of the two sides' runs until the tile holds about `volume` elements. */
export function shapeTile(layout: Layout, volume: number, style: Style): TileShape {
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

  const dstRun = new Run(byDst, 'dst', dstWidth);
  const srcRun = new Run(bySrc, 'src', srcWidth);
  for (let grew = true; grew; ) {
    const dst = dstRun.open();
    const src = srcRun.open();
    const srcFirst = dst && src && srcRun.bytes(src) * style.dstBias < dstRun.bytes(dst);
    grew =
      (srcFirst ? grow(src) || grow(dst) : grow(dst) || grow(src)) ||
      byDst.some((axis) => isCut(axis) && grow(axis));
  }

  const cut = (size: number, most: number) =>
    style.round ? pieceLength(size, most, Math.min(dstWidth, srcWidth)) : evenPieces(size, most, 1);
  for (const axis of byDst) axis.extent = cut(axis.size, axis.extent);
  for (const axis of style.topUp ? [srcRun.open(), dstRun.open()] : []) {
    if (axis === undefined || axis.picksFactor) continue;
    const others = byDst.reduce((product, { extent }) => product * extent, 1) / axis.extent;
    const most = Math.floor(Math.min(volume, (volume * SLACK) / others));
    if (most > axis.extent) axis.extent = Math.max(axis.extent, cut(axis.size, most));
  }
  return { byDst, bySrc };
}
