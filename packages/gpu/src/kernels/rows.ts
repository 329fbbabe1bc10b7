// Plans launches of kernels/rows.cu.
import { THREADS } from './launcher.js';
import { type Axis, type Launch, type Layout, sharedAlignment } from './layout.js';
import { StructWriter } from './struct.js';
import { tune } from './tune.js';

const MAX_AXES = 6;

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

/** Declines a copy whose rows are not whole aligned packs, or are so short that tiles do better. */
export function planRows(layout: Layout): Launch | undefined {
  const { axes, count, operation } = layout;
  const { dstWidth, srcWidth, perPack } = operation;
  const length = axes[0].size;
  if (tune.noRows) return undefined;
  if (axes.length > MAX_AXES || sharedAlignment(layout) < perPack) return undefined;
  if (axes.length > 1 && length % perPack !== 0) return undefined;
  const rowBytes = axes[0].src === 1 ? length * Math.min(dstWidth, srcWidth) : srcWidth;
  if (rowBytes < tune.longRow && !sameOrder(axes)) return undefined;

  const packs = Math.floor(count / perPack);
  const struct = new StructWriter().int32(operation.dstCode).int32(operation.srcCode);
  struct
    .int32(packs)
    .int32(count % perPack)
    .int32(axes.length);
  axes.forEach(({ size, dst, src }, i) => {
    const step = i === 0 ? perPack : 1;
    struct.int64(dst * step * dstWidth).int64(src * step * srcWidth);
    struct.divisor(Math.ceil(size / step));
  });
  return {
    kernel: `rows_${operation.name}`,
    blocks: Math.ceil(count / (perPack * tune.rowsU * THREADS)),
    struct: struct.finish(),
    srcShift: 0,
  };
}
