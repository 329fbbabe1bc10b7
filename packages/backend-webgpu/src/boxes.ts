// Cuts a copy into boxes of elements, each of which is one dispatch.
import type { CopyPlan } from '@tensorferry/core';

const STRIP_BYTES = 64;

/** One side of a box, in bytes. */
export interface Side {
  /** Where index [0, 0, ...] lies in the buffer. */
  readonly origin: number;
  readonly steps: readonly number[];
  readonly width: number;
}

export interface Box {
  readonly shape: readonly number[];
  readonly dst: Side;
  readonly src: Side;
}

export function wholeBox(plan: CopyPlan, dstOrigin: number, srcOrigin: number): Box {
  const side = (origin: number, strides: readonly number[], width: number): Side => ({
    origin,
    steps: strides.map((stride) => stride * width),
    width,
  });
  return {
    shape: plan.shape,
    dst: side(dstOrigin, plan.dstStrides, plan.dstWidth),
    src: side(srcOrigin, plan.srcStrides, plan.srcWidth),
  };
}

/** The first byte that a side touches, and the one after its last. */
export function extentOf(shape: readonly number[], { origin, steps, width }: Side) {
  let [start, end] = [origin, origin + width];
  for (const [dim, size] of shape.entries()) {
    const reach = (size - 1) * steps[dim];
    if (reach < 0) start += reach;
    else end += reach;
  }
  return { start, end };
}

/** A shader sees only a window of each buffer, so this halves a box until both its sides fit. */
export function* cut(box: Box, maxDstBytes: number, maxSrcBytes: number): Iterable<Box> {
  const { shape, dst, src } = box;
  const exceeds = (side: Side, maxBytes: number) => {
    const { start, end } = extentOf(shape, side);
    return end - start > maxBytes ? side : undefined;
  };
  const tooLong = exceeds(dst, maxDstBytes) ?? exceeds(src, maxSrcBytes);
  if (!tooLong) return yield box;

  const reaches = shape.map((size, dim) => (size - 1) * Math.abs(tooLong.steps[dim]));
  const dim = reaches.indexOf(Math.max(...reaches));
  for (const half of split(box, dim, Math.ceil(shape[dim] / 2))) {
    yield* cut(half, maxDstBytes, maxSrcBytes);
  }
}

/**
 * Threads follow the destination's rows, which in a transpose would read one element of each cache
 * line. This walks down narrow strips instead, so that a workgroup uses whole lines on both sides.
 */
export function inStrips(box: Box): Box[] {
  const { shape, dst, src } = box;
  const row = shape.length - 1;
  const gaps = src.steps.map((step, dim) => (shape[dim] > 1 && Math.abs(step)) || Infinity);
  const down = gaps.indexOf(Math.min(...gaps));
  const length = STRIP_BYTES / Math.min(dst.width, 4);
  if (down === row || gaps[row] < STRIP_BYTES || src.steps[row] === 0 || shape[row] <= length) {
    return [box];
  }
  const strips = Math.floor(shape[row] / length);
  const arrange = (values: readonly number[], across: number, along: number) => [
    ...values.slice(0, row).toSpliced(down, 1),
    across,
    values[down],
    along,
  ];
  const arranged = (side: Side) => {
    const step = side.steps[row];
    return { ...side, steps: arrange(side.steps, step * length, step) };
  };
  const main = { shape: arrange(shape, strips, length), dst: arranged(dst), src: arranged(src) };
  return shape[row] % length === 0 ? [main] : [main, split(box, row, strips * length)[1]];
}

function split({ shape, dst, src }: Box, dim: number, at: number): [Box, Box] {
  const moved = (side: Side) => ({ ...side, origin: side.origin + at * side.steps[dim] });
  return [
    { shape: shape.with(dim, at), dst, src },
    { shape: shape.with(dim, shape[dim] - at), dst: moved(dst), src: moved(src) },
  ];
}
