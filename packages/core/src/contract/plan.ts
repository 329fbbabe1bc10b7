import type { DType } from '../dtype.js';

/**
 * A strided, casting copy in its simplest form: no dimension of size 1 unless it is the only one,
 * none of size 0, and no two that could merge. Strides count elements. The destination's are
 * positive and descending; the source's may also be zero or negative.
 *
 * Core has checked the bounds, that the cast exists, and that no written byte is also read or
 * written twice. Equal dtypes mean that every bit is kept.
 */
export interface CopyPlan {
  readonly shape: readonly number[];
  readonly dstStrides: readonly number[];
  readonly srcStrides: readonly number[];
  readonly dstDType: DType;
  readonly srcDType: DType;
  /** Bytes in one element. */
  readonly dstWidth: number;
  readonly srcWidth: number;
  /** The product of `shape`. */
  readonly count: number;
}

/**
 * A copy that casts each element to float32, takes `element * scale + bias` as one fused
 * multiply-add, and casts that to the destination's dtype. Neither dtype is complex.
 */
export interface ScaledPlan extends CopyPlan {
  /**
   * The dimension whose index picks the scale and bias, if there is more than one pair. It is not
   * merged with its neighbours.
   */
  readonly factorDim: number | undefined;
}
