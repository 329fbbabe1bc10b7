import type { StridedCopy } from '../contract/backend.js';
import type { HostCopy } from '../contract/host.js';
import type { CopyPlan } from '../contract/plan.js';
import { type DType, dtypeWidth } from '../dtype.js';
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
  #hostCopy: HostCopy | undefined;
  #kernelDriver: Driver | undefined;
  #kernel: StridedCopy | undefined;

  constructor(sizes: readonly number[], dst: Side, src: Side) {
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
    this.#merge();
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

  get onHost(): HostCopy {
    this.#hostCopy ??= host().planCopy(this);
    return this.#hostCopy;
  }

  /** The device's own way to do this copy, unless it has none or declines. */
  kernelOn(driver: Driver): StridedCopy | undefined {
    if (this.#kernelDriver !== driver) {
      const engine = driver.backend.copyEngine;
      this.#kernel = driver.call('copy', () => engine.planStrided?.(driver.index, this));
      this.#kernelDriver = driver;
    }
    return this.#kernel;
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

  #merge(): void {
    const { shape, dstStrides, srcStrides } = this;
    let last = 0;
    for (let dim = 1; dim < shape.length; dim++) {
      const size = shape[dim];
      const continues =
        dstStrides[last] === dstStrides[dim] * size && srcStrides[last] === srcStrides[dim] * size;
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
