import type { CopyPlan } from '@tensorferry/core';
import { elementCopy } from './casts.js';
import { backendError } from './errors.js';

/** Like a plan, but of any rank and with any sizes and strides. */
export type ReferencePlan = Omit<CopyPlan, 'count'>;

/**
 * The strided, casting copy that every device must match, one element at a time. The offsets say
 * at which byte index [0, 0, ...] lies. An overlapping source is read as it was before the call.
 */
export function referenceCopy(
  plan: ReferencePlan,
  dstBytes: Uint8Array,
  dstOffset: number,
  srcBytes: Uint8Array,
  srcOffset: number,
): void {
  const copy = elementCopy(plan.dstDType, plan.srcDType, plan.srcWidth);
  if (!copy) {
    const message = `referenceCopy: there is no cast from ${plan.srcDType} to ${plan.dstDType}`;
    throw backendError('UNSUPPORTED', message);
  }
  const dst = viewOf(dstBytes);
  const src = viewOf(srcBytes.buffer === dstBytes.buffer ? new Uint8Array(srcBytes) : srcBytes);
  forEachElement(plan, dstOffset, srcOffset, (dstAt, srcAt) => copy(dst, dstAt, src, srcAt));
}

/** Visits the byte offsets of each pair of elements, in row-major order, and their index. */
export function forEachElement(
  plan: ReferencePlan,
  dstOffset: number,
  srcOffset: number,
  visit: (dstAt: number, srcAt: number, index: readonly number[]) => void,
): void {
  const index = plan.shape.map(() => 0);
  const walk = (dim: number, dstAt: number, srcAt: number): void => {
    if (dim === plan.shape.length) {
      visit(dstAt, srcAt, index);
      return;
    }
    const dstStep = plan.dstStrides[dim] * plan.dstWidth;
    const srcStep = plan.srcStrides[dim] * plan.srcWidth;
    for (let i = 0; i < plan.shape[dim]; i++) {
      index[dim] = i;
      walk(dim + 1, dstAt + i * dstStep, srcAt + i * srcStep);
    }
  };
  walk(0, dstOffset, srcOffset);
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
