// Turns a copy plan into launches: one, unless the copy is too large for 32-bit indices.
import type { CopyPlan } from '@tensorferry/core';
import { type Launcher, MAX_BLOCKS, type StridedLaunch, THREADS } from './launcher.js';
import { type Axis, type Layout, type Operation, operationOf, widen } from './layout.js';
import { planRows } from './rows.js';
import { setStruct } from './struct.js';
import { planTiles } from './tile.js';
import { SECTOR_BYTES } from './tile-shape.js';

/** A kernel's indices stay below 2^31. Its offsets have 64 bits. */
const MAX_COUNT = 2 ** 31 - 1;
const PHASE_MASK = SECTOR_BYTES - 1;
/** A long axis is halved at a multiple of this, so that both halves are aligned alike. */
const HALVING_GRAIN = 256;

/** Readies any copy. `maxCount` is the most elements that one launch may take. */
export function planStrided<Stream>(
  launcher: Launcher<Stream>,
  plan: CopyPlan,
  maxCount = MAX_COUNT,
): StridedLaunch<Stream> {
  const axes: Axis[] = [];
  for (let i = plan.shape.length - 1; i >= 0; i--) {
    axes.push({ size: plan.shape[i], dst: plan.dstStrides[i], src: plan.srcStrides[i] });
  }
  return new Planner(launcher, maxCount).forAnyAddresses(axes, operationOf(plan));
}

class Planner<Stream> {
  constructor(
    readonly launcher: Launcher<Stream>,
    readonly maxCount: number,
  ) {}

  /** The best launch depends on alignment, so other than whole sectors is planned when first seen. */
  forAnyAddresses(axes: readonly Axis[], operation: Operation): StridedLaunch<Stream> {
    const count = axes.reduce((product, axis) => product * axis.size, 1);
    const aligned = this.#forLayout({ axes, count, operation, dstPhase: 0, srcPhase: 0 });
    let misaligned: Map<number, StridedLaunch<Stream>> | undefined;
    return (dst, src, stream) => {
      const dstPhase = dst & PHASE_MASK;
      const srcPhase = src & PHASE_MASK;
      const key = dstPhase * SECTOR_BYTES + srcPhase;
      if (key === 0) return aligned(dst, src, stream);
      misaligned ??= new Map();
      let launch = misaligned.get(key);
      if (launch === undefined) {
        launch = this.#forLayout({ axes, count, operation, dstPhase, srcPhase });
        misaligned.set(key, launch);
      }
      launch(dst, src, stream);
    };
  }

  #forLayout(narrow: Layout): StridedLaunch<Stream> {
    const layout = widen(narrow);
    if (layout.count > this.maxCount) return this.#inHalves(layout);
    const launch = planRows(layout) ?? planTiles(layout, this.launcher.multiprocessors);
    if (launch === undefined || launch.blocks > MAX_BLOCKS) return this.#inHalves(layout);
    const { blocks, struct, srcShift } = launch;
    const kernel = this.launcher.kernel(launch.kernel);
    return (dst, src, stream) => {
      setStruct(struct, dst, src + srcShift);
      kernel(stream, blocks, THREADS);
    };
  }

  /** Halves the axis whose halves lie furthest apart on both sides, which keeps the runs long. */
  #inHalves({ axes, operation }: Layout): StridedLaunch<Stream> {
    const reach = ({ size, dst, src }: Axis) => size * Math.min(dst, Math.abs(src) || dst);
    const cut = axes.reduce((best, axis) => (reach(axis) > reach(best) ? axis : best));
    const grain = cut.size >= 2 * HALVING_GRAIN ? HALVING_GRAIN : 1;
    const head = Math.floor(cut.size / 2 / grain) * grain;
    const [first, second] = [head, cut.size - head].map((size) => {
      const half = axes.map((axis) => (axis === cut ? { size, dst: cut.dst, src: cut.src } : axis));
      const kept = half.filter((axis) => axis.size > 1);
      return this.forAnyAddresses(kept.length > 0 ? kept : half, operation);
    });
    const dstShift = head * cut.dst * operation.dstWidth;
    const srcShift = head * cut.src * operation.srcWidth;
    return (dst, src, stream) => {
      first(dst, src, stream);
      second(dst + dstShift, src + srcShift, stream);
    };
  }
}
