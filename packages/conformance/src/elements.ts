// Elements as bits: the cast vectors, and comparisons that know what a cast may vary.
import { DTYPES, type DType, dtypeWidth } from '@tensorferry/core';
import table from '../vectors/casts.json' with { type: 'json' };
import { Violation } from './check.js';

const VECTORS: Partial<Record<DType, { input: string; to: Partial<Record<DType, string>> }>> =
  table;

const COMPLEX_PARTS: Partial<Record<DType, DType>> = {
  complex64: 'float32',
  complex128: 'float64',
};

/** The largest magnitude of each float that is not a NaN. */
const LAST_NUMBER: Partial<Record<DType, bigint>> = {
  float8_e4m3fn: 0x7en,
  float8_e5m2: 0x7cn,
  float16: 0x7c00n,
  bfloat16: 0x7f80n,
  float32: 0x7f80_0000n,
  float64: 0x7ff0n << 48n,
};

export const REAL_DTYPES = DTYPES.filter((dtype) => dtype in VECTORS);
export const COMPLEX_DTYPES = DTYPES.filter((dtype) => dtype in COMPLEX_PARTS);

/** The other dtypes that a dtype can be cast to. */
export function castsFrom(from: DType): DType[] {
  if (from in COMPLEX_PARTS) return COMPLEX_DTYPES.filter((to) => to !== from);
  if (!(from in VECTORS)) return [];
  return [...REAL_DTYPES.filter((to) => to !== from), ...COMPLEX_DTYPES];
}

/** The values where casts go wrong: ties, limits, subnormals. There are none for opaque dtypes. */
export function vectorInputs(dtype: DType): Uint8Array | undefined {
  const part = COMPLEX_PARTS[dtype] ?? dtype;
  return parse(VECTORS[part]?.input, part);
}

export const vectorOutputs = (from: DType, to: DType): Uint8Array | undefined =>
  parse(VECTORS[from]?.to[to], to);

function parse(words: string | undefined, dtype: DType): Uint8Array | undefined {
  if (words === undefined) return undefined;
  const digits = 2 * dtypeWidth(dtype);
  const padded = words
    .split(' ')
    .map((word) => (word === 'nan' ? 'f'.repeat(digits) : word.padStart(digits, '0')));
  return Buffer.from(padded.reverse().join(''), 'hex').reverse();
}

export const hexOf = (element: Uint8Array): string =>
  `0x${Buffer.from(element).reverse().toString('hex')}`;

/** Whether the floats around byte `at` are both NaN, whose payload a cast may choose. */
export function bothNaN(dtype: DType, a: Uint8Array, b: Uint8Array, at: number): boolean {
  const part = COMPLEX_PARTS[dtype] ?? dtype;
  const [last, width] = [LAST_NUMBER[part], dtypeWidth(part)];
  const isNotANumber = (bytes: Uint8Array) => {
    const bits = BigInt(hexOf(elementAround(bytes, at, width)));
    return last !== undefined && BigInt.asUintN(8 * width - 1, bits) > last;
  };
  return isNotANumber(a) && isNotANumber(b);
}

export function elementAround(bytes: Uint8Array, at: number, width: number): Uint8Array {
  const start = at - (at % width);
  return bytes.subarray(start, start + width);
}

export function* differences(actual: Uint8Array, expected: Uint8Array): Iterable<number> {
  if (Buffer.compare(actual, expected) === 0) return;
  for (let at = 0; at < expected.length; at++) if (actual[at] !== expected[at]) yield at;
}

export function ensureBytes(what: string, actual: Uint8Array, expected: Uint8Array): void {
  if (actual.length !== expected.length) {
    throw new Violation(`${what} has ${actual.length} bytes, not ${expected.length}`);
  }
  for (const at of differences(actual, expected)) {
    const [got, wanted] = [actual, expected].map((bytes) => hexOf(bytes.subarray(at, at + 1)));
    throw new Violation(`${what}: byte ${at} of ${expected.length} is ${got}, not ${wanted}`);
  }
}
