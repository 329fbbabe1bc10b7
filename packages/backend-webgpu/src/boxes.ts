// A shader sees only a window of each buffer, so a large copy is cut into boxes that each fit one.
import type { CopyPlan } from '@tensorferry/core';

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

/** Halves a box along the dimension that reaches furthest, until neither side spans too much. */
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
  const half = Math.ceil(shape[dim] / 2);
  const moved = (side: Side) => ({ ...side, origin: side.origin + half * side.steps[dim] });
  const rest = { shape: shape.with(dim, shape[dim] - half), dst: moved(dst), src: moved(src) };
  yield* cut({ ...box, shape: shape.with(dim, half) }, maxDstBytes, maxSrcBytes);
  yield* cut(rest, maxDstBytes, maxSrcBytes);
}
