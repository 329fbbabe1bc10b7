import { readFileSync } from 'node:fs';
import { referenceCopy } from '@tensorferry/backend-sim';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { planOf, widthOf } from './rig.js';

const vectors = JSON.parse(
  readFileSync(new URL('../../conformance/vectors/casts.json', import.meta.url), 'utf8'),
);

const bytesOf = (array) => new Uint8Array(array.buffer);

function cast(src, from, to) {
  const count = src.length / widthOf(from);
  const dst = new Uint8Array(count * widthOf(to)).fill(0xee);
  referenceCopy(planOf([count], [1], [1], to, from), dst, 0, src, 0);
  return dst;
}

/** The largest magnitude, as bits, that is not a NaN. */
const LAST_NUMBER = {
  float64: 0x7ff0000000000000n,
  float32: 0x7f800000n,
  float16: 0x7c00n,
  bfloat16: 0x7f80n,
  float8_e5m2: 0x7cn,
  float8_e4m3fn: 0x7en,
};

function castHex(hex, from, to) {
  const src = Buffer.from(hex.padStart(2 * widthOf(from), '0'), 'hex').reverse();
  const bits = BigInt(`0x${Buffer.from(cast(src, from, to).reverse()).toString('hex')}`);
  return BigInt.asUintN(8 * widthOf(to) - 1, bits) > LAST_NUMBER[to] ? 'nan' : bits.toString(16);
}

describe('casts', () => {
  test.each(Object.keys(vectors))('from %s match the vectors', (from) => {
    const inputs = vectors[from].input.split(' ');
    for (const [to, expected] of Object.entries(vectors[from].to)) {
      expect(inputs.map((hex) => castHex(hex, from, to)).join(' '), to).toBe(expected);
    }
  });

  test('to and from float32 agree with the engine', () => {
    const value = fc.oneof(fc.double(), fc.float(), fc.double({ min: -1e-37, max: 1e-37 }));
    const property = fc.property(value, (number) => {
      const narrow = cast(bytesOf(Float64Array.of(number)), 'float64', 'float32');
      expect(new Float32Array(narrow.buffer)[0]).toBe(Math.fround(number));
      expect(new Float64Array(cast(narrow, 'float32', 'float64').buffer)[0]).toBe(
        Math.fround(number),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });

  test('any non-zero bool byte counts as 1', () => {
    expect([...cast(Uint8Array.of(0, 2, 255), 'bool', 'int8')]).toEqual([0, 1, 1]);
  });

  test('complex numbers convert by parts, and reals gain an imaginary 0', () => {
    expect(cast(bytesOf(Int16Array.of(-3, 7)), 'int16', 'complex64')).toEqual(
      bytesOf(Float32Array.of(-3, 0, 7, 0)),
    );
    expect(cast(bytesOf(Float64Array.of(0.1, -1e300)), 'complex128', 'complex64')).toEqual(
      bytesOf(Float32Array.of(0.1, -Infinity)),
    );
    expect(cast(bytesOf(Float32Array.of(1.5, -0)), 'complex64', 'complex128')).toEqual(
      bytesOf(Float64Array.of(1.5, -0)),
    );
  });

  test.each(['bool', 'float32', 'complex64', 'float8_e8m0fnu'])('%s keeps every bit', (dtype) => {
    const signallingNaNs = bytesOf(Uint32Array.of(0x7f800001, 0xffa00002));
    expect(cast(signallingNaNs, dtype, dtype)).toEqual(signallingNaNs);
  });

  test.each([
    ['complex64', 'float32'],
    ['complex64', 'bool'],
    ['float8_e4m3fnuz', 'float32'],
    ['uint8', 'float8_e8m0fnu'],
  ])('%s to %s is refused', (from, to) => {
    expect(() => cast(new Uint8Array(8), from, to)).toThrow(`no cast from ${from} to ${to}`);
  });
});

describe('layouts', () => {
  test.each([
    ['transposed', planOf([2, 3], [3, 1], [1, 2]), 0, 0, [1, 3, 5, 2, 4, 6]],
    ['flipped source', planOf([3], [2], [-1]), 1, 5, [0, 6, 0, 5, 0, 4]],
    ['flipped destination', planOf([1, 2], [9, -1], [9, 1]), 1, 0, [2, 1, 0, 0, 0, 0]],
    ['broadcast', planOf([2, 2], [2, 1], [0, 1]), 0, 2, [3, 4, 3, 4, 0, 0]],
    ['rank 0, unaligned', planOf([], [], [], 'int16'), 3, 1, [0, 0, 0, 2, 3, 0]],
    ['empty', planOf([2, 0], [1, 1], [1, 1]), 99, 99, [0, 0, 0, 0, 0, 0]],
  ])('%s', (_, plan, dstOffset, srcOffset, expected) => {
    const dst = new Uint8Array(8).subarray(2);
    referenceCopy(plan, dst, dstOffset, Buffer.from([1, 2, 3, 4, 5, 6]), srcOffset);
    expect([...dst]).toEqual(expected);
  });

  test('an overlapping source is read as it was', () => {
    const bytes = Buffer.from([1, 2, 3, 4]);
    referenceCopy(planOf([3], [1], [1]), bytes, 1, bytes, 0);
    expect([...bytes]).toEqual([1, 1, 2, 3]);
  });
});
