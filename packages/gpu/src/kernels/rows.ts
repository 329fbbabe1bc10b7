// Plans launches of kernels/rows.cu, and of the scaled rows of kernels/scaled.cu.
import { THREADS } from './launcher.js';
import { type Axis, type Launch, type Layout, sharedAlignment } from './layout.js';
import { StructWriter } from './struct.js';

// These mirror the kernels.
const MAX_AXES = 6;
const ROWS_BYTES = 160;
const SCALED_PACKS_PER_THREAD = 4;
const MAX_SCALED_WIDTH = 4;

/** Rows this long can be read in any order at full speed. */
const LONG_ROW_BYTES = 256;
/** With more axes, the arithmetic for each element costs more than a tile does. */
const MAX_SINGLE_AXES = 2;
/** Gaps slow memory down: each time an element spans this many bytes, one axis is affordable. */
const BYTES_PER_SINGLE_AXIS = 4;

/** How a kernel deals out the elements. */
interface Deal {
  /** Elements that move together. */
  readonly length: number;
  readonly perThread: number;
  /** The most threads that may sit idle at the start of the grid. */
  readonly maxLead: number;
}

const SINGLY: Deal = { length: 1, perThread: 4, maxLead: 32 };

/** Declines a copy for which tiles do better. */
export function planRows(layout: Layout): Launch | undefined {
  const { axes, operation } = layout;
  const { name, casts, scales, dstWidth, srcWidth, perPack } = operation;
  const { size, dst, src } = axes[0];
  if (axes.length > MAX_AXES) return undefined;
  const inOrder = sameOrder(axes);

  if (sharedAlignment(layout) === perPack && (axes.length === 1 || size % perPack === 0)) {
    const long = src === 1 && size * Math.max(dstWidth, srcWidth) >= LONG_ROW_BYTES;
    if (!inOrder && !long) return undefined;
    if (scales) return launchScaledRows(layout);
    return launchRows(layout, `rows_${name}`, {
      length: perPack,
      perThread: casts ? 2 : 1,
      maxLead: 0,
    });
  }
  const wide = srcWidth === 4 || srcWidth === 8;
  const gaps = dst > 1 || Math.abs(src) > 1;
  const spanned = dst * dstWidth + Math.abs(src) * srcWidth;
  const affordable = Math.max(MAX_SINGLE_AXES, gaps ? spanned / BYTES_PER_SINGLE_AXIS : 0);
  if (wide && !scales && inOrder && src !== 0 && axes.length <= affordable) {
    return launchRows(layout, `rows_single_${name}`, SINGLY);
  }
  return undefined;
}

/** Whether the source is read in the order in which the destination is written. */
function sameOrder(axes: readonly Axis[]): boolean {
  let previous = 0;
  for (const { src } of axes) {
    if (src === 0) continue;
    if (Math.abs(src) < previous) return false;
    previous = Math.abs(src);
  }
  return true;
}

function launchRows(layout: Layout, kernel: string, { length, perThread, maxLead }: Deal): Launch {
  const blocks = Math.ceil((layout.count / length + maxLead) / (perThread * THREADS));
  return { kernel, blocks, struct: writeRows(layout, length).finish(), srcShift: 0 };
}

function launchScaledRows(layout: Layout): Launch | undefined {
  const { axes, count, operation } = layout;
  const { name, dstWidth, srcWidth, perPack } = operation;
  if (count % perPack !== 0 || Math.max(dstWidth, srcWidth) > MAX_SCALED_WIDTH) return undefined;
  const factorAxis = axes.findIndex(({ picksFactor }) => picksFactor);
  const packs = count / perPack;
  const rowPacks = axes[0].size / perPack;
  const step = factorAxis === 0 ? Math.ceil(THREADS / rowPacks) * rowPacks : THREADS;
  const struct = writeRows(layout, perPack).skipTo(ROWS_BYTES).int32(factorAxis).divisor(step);
  const threads = Math.ceil(packs / (SCALED_PACKS_PER_THREAD * step)) * step;
  const blocks = Math.ceil(threads / THREADS);
  return { kernel: `scaled_rows_${name}`, blocks, struct: struct.finish(), srcShift: 0 };
}

/** Writes a `Rows` whose pieces have `length` elements. */
function writeRows({ axes, count, operation }: Layout, length: number): StructWriter {
  const struct = new StructWriter().int32(operation.dstCode).int32(operation.srcCode);
  struct.int32(Math.floor(count / length)).int32(count % length);
  struct.int32(axes.length);
  axes.forEach(({ size, dst, src }, i) => {
    const step = i === 0 ? length : 1;
    struct.divisor(Math.ceil(size / step));
    struct.int32(dst * step).int32(src * step);
  });
  return struct;
}
