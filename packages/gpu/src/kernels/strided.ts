// Turns a copy plan into launches: one, unless the copy is too large for 32-bit indices.
import type { CopyPlan, ScaledPlan } from '@tensorferry/core';
import { chooseLaunch } from './choose.js';
import {
  type Factors,
  type Launcher,
  MAX_BLOCKS,
  SECTOR_BYTES,
  type StridedLaunch,
  THREADS,
} from './launcher.js';
import { type Axis, type Layout, type Operation, operationOf, widen } from './layout.js';
import { reusing } from './recent.js';
import { setFactors, setStruct } from './struct.js';

/** Kernels count elements in 32 bits, signed, and their threads look a little past the end. */
const MAX_SPAN = 2 ** 31 - 2 ** 16;
const PHASE_MASK = SECTOR_BYTES - 1;
/** A long axis is halved at a multiple of this, so that both halves are aligned alike. */
const HALVING_GRAIN = 256;

/** Readies any copy. One launch reaches over at most `maxSpan` elements on either side. */
export function planStrided<Stream>(
  launcher: Launcher<Stream>,
  plan: CopyPlan,
  maxSpan = MAX_SPAN,
): StridedLaunch<Stream> {
  return planAny(launcher, axesOf(plan), operationOf(plan, false), maxSpan);
}

/** `planStrided` for a copy with a scale and bias. */
export function planScaled<Stream>(
  launcher: Launcher<Stream>,
  plan: ScaledPlan,
  maxSpan = MAX_SPAN,
): StridedLaunch<Stream> {
  return planAny(launcher, axesOf(plan, plan.factorDim), operationOf(plan, true), maxSpan);
}

function planAny<Stream>(
  launcher: Launcher<Stream>,
  axes: readonly Axis[],
  operation: Operation,
  maxSpan: number,
): StridedLaunch<Stream> {
  const key = [
    maxSpan,
    operation.dstWidth,
    operation.dstCode,
    operation.srcCode,
    +operation.scales,
  ];
  for (const { size, dst, src, picksFactor } of axes) key.push(size, dst, src, +picksFactor);
  return reusing(launcher, key, () =>
    new Planner(launcher, maxSpan).forAnyAddresses(axes, operation),
  );
}

function axesOf({ shape, dstStrides, srcStrides }: CopyPlan, factorDim?: number): Axis[] {
  const axes: Axis[] = [];
  for (let i = shape.length - 1; i >= 0; i--) {
    axes.push({
      size: shape[i],
      dst: dstStrides[i],
      src: srcStrides[i],
      picksFactor: i === factorDim,
    });
  }
  return axes;
}

const skipFactors = (factors: Factors, pairs: number): Factors =>
  typeof factors === 'number'
    ? factors + 2 * pairs * Float32Array.BYTES_PER_ELEMENT
    : factors.subarray(2 * pairs);

const dstReach = ({ size, dst }: Axis) => (size - 1) * dst;
const srcReach = ({ size, src }: Axis) => (size - 1) * Math.abs(src);
/** Cutting an axis that is long on both sides leaves the runs of both intact. */
const sharedReach = (axis: Axis) => Math.min(dstReach(axis), srcReach(axis) || dstReach(axis));

class Planner<Stream> {
  constructor(
    readonly launcher: Launcher<Stream>,
    readonly maxSpan: number,
  ) {}

  /** Alignment decides the launch. Each is planned for when first seen. */
  forAnyAddresses(axes: readonly Axis[], operation: Operation): StridedLaunch<Stream> {
    const count = axes.reduce((product, axis) => product * axis.size, 1);
    const launches = new Map<number, StridedLaunch<Stream>>();
    return (dst, src, stream, factors) => {
      const dstPhase = dst & PHASE_MASK;
      const srcPhase = src & PHASE_MASK;
      const key = dstPhase * SECTOR_BYTES + srcPhase;
      let launch = launches.get(key);
      if (launch === undefined) {
        launch = this.#forLayout({ axes, count, operation, dstPhase, srcPhase });
        launches.set(key, launch);
      }
      launch(dst, src, stream, factors);
    };
  }

  #forLayout(narrow: Layout): StridedLaunch<Stream> {
    const layout = widen(narrow);
    for (const reach of [dstReach, srcReach]) {
      const span = layout.axes.reduce((sum, axis) => sum + reach(axis), 1);
      if (span > this.maxSpan) return this.#inHalves(layout, reach);
    }
    const launch = chooseLaunch(layout, this.launcher.multiprocessors);
    if (!launch || launch.blocks > MAX_BLOCKS) return this.#inHalves(layout, sharedReach);
    const { blocks, struct, srcShift } = launch;
    const kernel = this.launcher.kernel(launch.kernel);
    return (dst, src, stream, factors) => {
      setStruct(struct, dst, src + srcShift);
      if (factors !== undefined) setFactors(struct, factors);
      kernel(stream, blocks, THREADS);
    };
  }

  /** Halves the axis that reaches furthest. */
  #inHalves({ axes, operation }: Layout, reach: (axis: Axis) => number): StridedLaunch<Stream> {
    const cut = axes.reduce((best, axis) => (reach(axis) > reach(best) ? axis : best));
    const grain = cut.size >= 2 * HALVING_GRAIN ? HALVING_GRAIN : 1;
    const head = Math.floor(cut.size / 2 / grain) * grain;
    const [first, second] = [head, cut.size - head].map((size) => {
      const half = axes.map((axis) => (axis === cut ? { ...cut, size } : axis));
      const kept = half.filter((axis) => axis.size > 1);
      return this.forAnyAddresses(kept.length > 0 ? kept : half, operation);
    });
    const dstShift = head * cut.dst * operation.dstWidth;
    const srcShift = head * cut.src * operation.srcWidth;
    return (dst, src, stream, factors) => {
      first(dst, src, stream, factors);
      const rest = cut.picksFactor && factors !== undefined ? skipFactors(factors, head) : factors;
      second(dst + dstShift, src + srcShift, stream, rest);
    };
  }
}
