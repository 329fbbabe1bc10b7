// A plan that carries its scales and biases, so that routes run it as they run any other.
import type { ScaledCopy, StridedCopy } from '../contract/backend.js';
import type { HostCopy, HostScaledCopy } from '../contract/host.js';
import type { ScaledPlan } from '../contract/plan.js';
import { sameNumbers } from '../layout/layout.js';
import type { Memory } from '../memory/memory.js';
import { host } from '../runtime/container.js';
import type { Driver } from '../runtime/driver.js';
import { Plan, type Side } from './plan.js';

/** A backend is given this many pairs as an array, and any more in its own memory. */
export const MOST_INLINE_PAIRS = 16;
const PAIR_BYTES = 8;
const MOST_REMEMBERED = 256;

/** Pairs of a scale and a bias, in the order of the destination's memory. */
export interface FactorStore {
  readonly pairs: Float32Array;
  /** The same on each device that may need them there. Filled in before the plan runs. */
  readonly tables: Map<Driver, Memory>;
}

export class PlanWithFactors extends Plan {
  override readonly flat: boolean = false;
  override readonly factorDim: number | undefined;
  readonly #factors: FactorStore;
  /** The pairs that this plan uses, which for a part of a copy are not all of them. */
  readonly #first: number;
  readonly #pairCount: number;

  constructor(
    sizes: readonly number[],
    dst: Side,
    src: Side,
    dim: number | undefined,
    factors: FactorStore,
    first = 0,
  ) {
    const stride = dim === undefined || sizes[dim] === 1 ? undefined : Math.abs(dst.strides[dim]);
    super(sizes, dst, src, stride);
    this.factorDim = stride === undefined ? undefined : this.dstStrides.indexOf(stride);
    this.#factors = factors;
    this.#first = first;
    this.#pairCount = dim === undefined ? 1 : sizes[dim];
  }

  override get isScaled(): boolean {
    return true;
  }

  override part(sizes: readonly number[], dst: Side, src: Side, first: number): Plan {
    return new PlanWithFactors(sizes, dst, src, this.factorDim, this.#factors, this.#first + first);
  }

  override get onHost(): HostCopy {
    const loops = loopsFor(this);
    loops.onHost ??= host().planScaled(loops.plan);
    const { onHost } = loops;
    return (dst, src) => onHost(dst, src, this.#pairs);
  }

  override kernelOn(driver: Driver): StridedCopy | undefined {
    const { plan, kernels } = loopsFor(this);
    if (!kernels.has(driver)) {
      const engine = driver.backend.copyEngine;
      kernels.set(
        driver,
        driver.call('copy', () => engine.planScaled?.(driver.index, plan)),
      );
    }
    const kernel = kernels.get(driver);
    if (!kernel) return undefined;
    return (dst, src, stream) => {
      const factors = this.tableOn(driver)?.place(this.#first * PAIR_BYTES) ?? this.#pairs;
      kernel(dst, src, factors, stream);
    };
  }

  override tableOn(driver: Driver): Memory | undefined {
    return this.#pairCount > MOST_INLINE_PAIRS ? this.#factors.tables.get(driver) : undefined;
  }

  get #pairs(): Float32Array {
    const { pairs } = this.#factors;
    // A view of a small array would move it off the heap, which takes longer than a small copy.
    if (pairs.length === 2 * this.#pairCount) return pairs;
    return pairs.subarray(2 * this.#first, 2 * (this.#first + this.#pairCount));
  }
}

/** What has been readied for a plan, whatever its factors. */
interface Loops {
  readonly plan: ScaledPlan;
  readonly kernels: Map<Driver, ScaledCopy | undefined>;
  onHost?: HostScaledCopy;
}

/** Each call and each chunk has factors, and so a plan, of its own. They are alike in all else. */
const remembered = new Map<string, Loops>();
let latest: Loops | undefined;

/** Most copies repeat the one before, which spares them the key. */
function loopsFor(plan: Plan): Loops {
  if (!latest || !areAlike(latest.plan, plan)) latest = lookUp(plan);
  return latest;
}

const areAlike = (a: ScaledPlan, b: Plan): boolean =>
  a.dstDType === b.dstDType &&
  a.srcDType === b.srcDType &&
  a.factorDim === b.factorDim &&
  sameNumbers(a.shape, b.shape) &&
  sameNumbers(a.dstStrides, b.dstStrides) &&
  sameNumbers(a.srcStrides, b.srcStrides);

function lookUp(plan: Plan): Loops {
  const { shape, dstStrides, srcStrides, dstDType, srcDType, factorDim } = plan;
  const key = `${shape} ${dstStrides} ${srcStrides} ${dstDType} ${srcDType} ${factorDim}`;
  const known = remembered.get(key);
  if (known) return known;
  if (remembered.size === MOST_REMEMBERED) remembered.clear();
  // Spreading leaves the factors behind, which a backend would otherwise keep alive.
  const loops = { plan: { ...plan, factorDim }, kernels: new Map() };
  remembered.set(key, loops);
  return loops;
}
