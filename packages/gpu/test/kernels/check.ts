import { expect } from 'vitest';
import { referenceCopy } from '../../../backend-sim/src/reference-copy.js';
import { allocate, noise, runCopy } from './emulated.js';

/** Compares a copy with the reference, and returns the names of the kernels that it ran. */
export function check(plan, { dstPhase = 0, srcPhase = 0, ...options } = {}) {
  const dst = allocate(plan.shape, plan.dstStrides, plan.dstWidth, dstPhase);
  const src = allocate(plan.shape, plan.srcStrides, plan.srcWidth, srcPhase);
  // The top bit of every float's exponent is cleared, as a NaN has no one right cast.
  const mayBeNaN = plan.dstDType !== plan.srcDType && /float|complex/.test(plan.srcDType);
  const actual = noise(dst.buffer, 1);
  const expected = actual.slice();
  referenceCopy(plan, expected, dst.offset, noise(src.buffer, 2, mayBeNaN && 0xbf), src.offset);
  const launches = runCopy(plan, dst, src, options);
  if (Buffer.compare(actual, expected) !== 0) {
    expect.fail(
      `wrong byte at ${actual.findIndex((byte, i) => byte !== expected[i]) - dst.offset}`,
    );
  }
  return launches.map(({ name }) => name);
}
