import type { StridedCopy } from '../contract/backend.js';
import type { HostCopy } from '../contract/host.js';
import type { CopyPlan } from '../contract/plan.js';
import { type DType, dtypeWidth } from '../dtype.js';
import type { Memory } from '../memory/memory.js';
import { host } from '../runtime/container.js';
import type { Driver } from '../runtime/driver.js';

/** One side of a copy: how elements of some dtype are spaced. */
export interface Side {
  readonly strides: readonly number[];
  readonly dtype: DType;
}

/** A copy of at least one element, brought into its simplest form. */
export class Plan implements CopyPlan {
  readonly shape: number[] = [];
  readonly dstStrides: number[] = [];
  readonly srcStrides: number[] = [];
  readonly dstDType: DType;
  readonly srcDType: DType;
  readonly dstWidth: number;
  readonly srcWidth: number;
  readonly count: number = 1;
  /** Bytes from the given index 0 to the plan's, which differ once a dimension is turned around. */
  readonly dstShift: number = 0;
  readonly srcShift: number = 0;
  /** One run of bytes on both sides. */
  readonly flat: boolean;
  /** Only a copy with several scales or biases has one. */
  declare readonly factorDim?: number | undefined;
  #hostCopy: HostCopy | undefined;
  #kernels: Map<Driver, StridedCopy | undefined> | undefined;

  /** The dimension whose stride in the destination is `apart` merges with no other. */
  constructor(sizes: readonly number[], dst: Side, src: Side, apart = 0) {
    this.dstDType = dst.dtype;
    this.srcDType = src.dtype;
    this.dstWidth = dtypeWidth(dst.dtype);
    this.srcWidth = dtypeWidth(src.dtype);
    for (let dim = 0; dim < sizes.length; dim++) {
      const size = sizes[dim];
      if (size === 1) continue;
      let dstStride = dst.strides[dim];
      let srcStride = src.strides[dim];
      if (dstStride < 0) {
        this.dstShift += (size - 1) * dstStride * this.dstWidth;
        this.srcShift += (size - 1) * srcStride * this.srcWidth;
        dstStride = -dstStride;
        srcStride = 0 - srcStride;
      }
      this.count *= size;
      this.#insert(size, dstStride, srcStride);
    }
    if (this.count === 1) this.#insert(1, 1, 1);
    this.#merge(apart);
    this.flat = dst.dtype === src.dtype && this.dstIsRun && this.srcStrides[0] === 1;
  }

  get dst(): Side {
    return { strides: this.dstStrides, dtype: this.dstDType };
  }

  get src(): Side {
    return { strides: this.srcStrides, dtype: this.srcDType };
  }

  get dstIsRun(): boolean {
    return this.shape.length === 1 && this.dstStrides[0] === 1;
  }

  get isScaled(): boolean {
    return false;
  }

  /** The same work on a box of these dimensions, which starts at index `_first` of `factorDim`. */
  part(sizes: readonly number[], dst: Side, src: Side, _first: number): Plan {
    return new Plan(sizes, dst, src);
  }

  get onHost(): HostCopy {
    this.#hostCopy ??= host().planCopy(this);
    return this.#hostCopy;
  }

  /** The device's own way to do this copy, unless it has none or declines. */
  kernelOn(driver: Driver): StridedCopy | undefined {
    this.#kernels ??= new Map();
    const known = this.#kernels.get(driver);
    if (known || this.#kernels.has(driver)) return known;
    const engine = driver.backend.copyEngine;
    const kernel = driver.call('copy', () => engine.planStrided?.(driver.index, this));
    this.#kernels.set(driver, kernel);
    return kernel;
  }

  /** Memory that the kernel reads besides the source. */
  tableOn(_driver: Driver): Memory | undefined {
    return undefined;
  }

  #insert(size: number, dstStride: number, srcStride: number): void {
    const { shape, dstStrides, srcStrides } = this;
    let at = shape.length;
    for (; at > 0 && dstStrides[at - 1] < dstStride; at--) {
      shape[at] = shape[at - 1];
      dstStrides[at] = dstStrides[at - 1];
      srcStrides[at] = srcStrides[at - 1];
    }
    shape[at] = size;
    dstStrides[at] = dstStride;
    srcStrides[at] = srcStride;
  }

  #merge(apart: number): void {
    const { shape, dstStrides, srcStrides } = this;
    let last = 0;
    for (let dim = 1; dim < shape.length; dim++) {
      const size = shape[dim];
      const continues =
        dstStrides[last] === dstStrides[dim] * size &&
        srcStrides[last] === srcStrides[dim] * size &&
        dstStrides[last] !== apart &&
        dstStrides[dim] !== apart;
      if (continues) shape[last] *= size;
      else shape[++last] = size;
      dstStrides[last] = dstStrides[dim];
      srcStrides[last] = srcStrides[dim];
    }
    while (shape.length > last + 1) {
      shape.pop();
      dstStrides.pop();
      srcStrides.pop();
    }
  }
}
