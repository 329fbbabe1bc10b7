// Plans launches of kernels/rows.cu.
import { THREADS } from './launcher.js';
import { type Axis, type Launch, type Layout, sharedAlignment } from './layout.js';
import { StructWriter } from './struct.js';

const MAX_AXES = 6;
/** Rows this long can be read in any order at full speed. */
const LONG_ROW_BYTES = 256;
/** With more axes, the arithmetic for each element costs more than a tile does. */
const MAX_SINGLE_AXES = 2;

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
  const { name, casts, dstWidth, srcWidth, perPack } = operation;
  const { size, src } = axes[0];
  if (axes.length > MAX_AXES) return undefined;
  const inOrder = sameOrder(axes);

  if (sharedAlignment(layout) === perPack && (axes.length === 1 || size % perPack === 0)) {
    const long = src === 1 && size * Math.max(dstWidth, srcWidth) >= LONG_ROW_BYTES;
    const inPacks = { length: perPack, perThread: casts ? 2 : 1, maxLead: 0 };
    return inOrder || long ? launchRows(layout, `rows_${name}`, inPacks) : undefined;
  }
  const wide = srcWidth === 4 || srcWidth === 8;
  if (wide && inOrder && src !== 0 && axes.length <= MAX_SINGLE_AXES) {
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

function launchRows({ axes, count, operation }: Layout, kernel: string, deal: Deal): Launch {
  const { length, perThread, maxLead } = deal;
  const struct = new StructWriter().int32(operation.dstCode).int32(operation.srcCode);
  struct.int32(Math.floor(count / length)).int32(count % length);
  struct.int32(axes.length);
  axes.forEach(({ size, dst, src }, i) => {
    const step = i === 0 ? length : 1;
    struct.divisor(Math.ceil(size / step));
    struct.int32(dst * step).int32(src * step);
  });
  const blocks = Math.ceil((count / length + maxLead) / (perThread * THREADS));
  return { kernel, blocks, struct: struct.finish(), srcShift: 0 };
}
