import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { allocate, makePlan, runCopy, widthOf } from './emulated.js';

const vectors = JSON.parse(
  readFileSync(new URL('../../../conformance/vectors/casts.json', import.meta.url), 'utf8'),
);

/** The largest magnitude of each float that is not a NaN. */
const LAST_NUMBER = {
  float8_e4m3fn: 0x7en,
  float8_e5m2: 0x7cn,
  float16: 0x7c00n,
  bfloat16: 0x7f80n,
  float32: 0x7f800000n,
  float64: 0x7ff0000000000000n,
};

/** Casts bit patterns written in hex. A misaligned source takes the tiled kernel. */
function cast(inputs, dstDType, srcDType, srcPhase = 0) {
  const plan = makePlan([inputs.length], [1], [1], dstDType, srcDType);
  const dst = allocate(plan.shape, [1], plan.dstWidth);
  const src = allocate(plan.shape, [1], plan.srcWidth, srcPhase);
  const element = ({ buffer, offset }, width, i) => Buffer.from(buffer, offset + i * width, width);
  inputs.forEach((hex, i) => {
    element(src, plan.srcWidth, i).set(
      Buffer.from(hex.padStart(2 * plan.srcWidth, '0'), 'hex').reverse(),
    );
  });
  runCopy(plan, dst, src);
  return inputs.map((_, i) => {
    const bits = BigInt(`0x${element(dst, plan.dstWidth, i).reverse().toString('hex')}`);
    const magnitude = BigInt.asUintN(8 * widthOf(dstDType) - 1, bits);
    return magnitude > LAST_NUMBER[dstDType] ? 'nan' : bits.toString(16);
  });
}

describe.each(Object.entries(vectors))('from %s', (srcDType, { input, to }) => {
  test.each(Object.entries(to))('to %s', (dstDType, expected) => {
    for (const srcPhase of [0, 1]) {
      expect(cast(input.split(' '), dstDType, srcDType, srcPhase)).toEqual(expected.split(' '));
    }
  });
});

test('any byte but zero is true', () => {
  expect(cast(['0', '2', '80', 'ff'], 'float16', 'bool')).toEqual(['0', '3c00', '3c00', '3c00']);
});

test('a real number gets an imaginary part of zero', () => {
  expect(cast(['fe'], 'complex64', 'int8')).toEqual(['c0000000']);
  expect(cast(['3c00'], 'complex128', 'float16')).toEqual(['3ff0000000000000']);
});

test('complex numbers convert by parts', () => {
  const [narrow, wide] = ['c00000003f800000', 'c0000000000000003ff0000000000000'];
  expect(cast([narrow], 'complex128', 'complex64')).toEqual([wide]);
  expect(cast([wide], 'complex64', 'complex128')).toEqual([narrow]);
});
