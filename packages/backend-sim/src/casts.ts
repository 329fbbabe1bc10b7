// The cast rules, stated as plainly as possible: read an element's exact value, then write the
// nearest thing that the destination can hold. Speed is no concern here.
import type { DType } from '@tensorferry/core';

/** Copies one element between two byte offsets. */
export type ElementCopy = (dst: DataView, dstAt: number, src: DataView, srcAt: number) => void;

/** An exact value: every float fits a number, and every integer is a bigint. */
type Real = number | bigint;

interface Codec {
  readonly width: number;
  read(view: DataView, at: number): Real;
  write(view: DataView, at: number, value: Real): void;
}

/** Returns undefined where there is no such cast. `width` is the source's, in bytes. */
export function elementCopy(to: DType, from: DType, width: number): ElementCopy | undefined {
  if (to === from) {
    return (dst, dstAt, src, srcAt) => {
      for (let i = 0; i < width; i++) dst.setUint8(dstAt + i, src.getUint8(srcAt + i));
    };
  }
  const toComplex = to in COMPLEX_PARTS;
  const fromComplex = from in COMPLEX_PARTS;
  const writer = COMPLEX_PARTS[to] ?? REALS[to];
  const reader = COMPLEX_PARTS[from] ?? REALS[from];
  if (!writer || !reader || (fromComplex && !toComplex)) return undefined;
  return (dst, dstAt, src, srcAt) => {
    writer.write(dst, dstAt, reader.read(src, srcAt));
    if (toComplex) {
      const imaginary = fromComplex ? reader.read(src, srcAt + reader.width) : 0;
      writer.write(dst, dstAt + writer.width, imaginary);
    }
  };
}

/** Turns one element between two byte offsets into `element * scale + bias`. */
export type ElementScale = (
  scale: number,
  bias: number,
  ...places: Parameters<ElementCopy>
) => void;

/** Returns undefined unless both dtypes are real. */
export function elementScale(to: DType, from: DType): ElementScale | undefined {
  const [writer, reader] = [REALS[to], REALS[from]];
  if (!writer || !reader) return undefined;
  return (scale, bias, dst, dstAt, src, srcAt) => {
    const value = reader.read(src, srcAt);
    const single = Math.fround(typeof value === 'bigint' ? roundToOdd(value) : value);
    writer.write(dst, dstAt, fusedMultiplyAdd(single, scale, bias));
  };
}

const bitsOfSum = new DataView(new ArrayBuffer(8));

/**
 * Of three float32. Their product is exact in a number, but the sum may not be. Then it is moved to
 * its odd neighbour, which rounds to float32 as the true sum would.
 */
function fusedMultiplyAdd(a: number, b: number, c: number): number {
  const product = a * b;
  const sum = product + c;
  const lost = Math.abs(product) > Math.abs(c) ? c - (sum - product) : product - (sum - c);
  if (lost === 0 || !Number.isFinite(sum)) return Math.fround(sum);
  bitsOfSum.setFloat64(0, sum);
  const towardZero = bitsOfSum.getBigUint64(0) - (lost > 0 === sum > 0 ? 0n : 1n);
  bitsOfSum.setBigUint64(0, towardZero | 1n);
  return Math.fround(bitsOfSum.getFloat64(0));
}

const bool: Codec = {
  width: 1,
  read: (view, at) => (view.getUint8(at) === 0 ? 0n : 1n),
  write: (view, at, value) => view.setUint8(at, Number(value) === 0 ? 0 : 1),
};

function integer(bits: number, signed: boolean): Codec {
  const width = bits / 8;
  const min = signed ? -(1n << BigInt(bits - 1)) : 0n;
  const max = min + (1n << BigInt(bits)) - 1n;
  const saturate = (value: number) => {
    if (Number.isNaN(value)) return 0n;
    if (value <= min) return min;
    return value >= max ? max : BigInt(Math.trunc(value));
  };
  return {
    width,
    read(view, at) {
      const unsigned =
        width === 8 ? view.getBigUint64(at, true) : BigInt(readBits(view, at, width));
      return signed ? BigInt.asIntN(bits, unsigned) : unsigned;
    },
    write(view, at, value) {
      const wrapped = BigInt.asUintN(bits, typeof value === 'bigint' ? value : saturate(value));
      if (width === 8) view.setBigUint64(at, wrapped, true);
      else writeBits(view, at, width, Number(wrapped));
    },
  };
}

const float64: Codec = {
  width: 8,
  read: (view, at) => view.getFloat64(at, true),
  write: (view, at, value) => view.setFloat64(at, Number(value), true),
};

/**
 * A float of up to 32 bits. One that is `'finite'` has no infinity: its top exponent holds
 * ordinary numbers and a single NaN, and it saturates.
 */
function float(exponentBits: number, fractionBits: number, range?: 'finite'): Codec {
  const width = (1 + exponentBits + fractionBits) / 8;
  const signBit = 2 ** (exponentBits + fractionBits);
  const leadingOne = 2 ** fractionBits;
  const minExponent = 2 - 2 ** (exponentBits - 1);
  const nan = signBit - 1;
  const overflow = range === 'finite' ? nan - 1 : signBit - leadingOne;

  const decode = (bits: number) => {
    if (bits > overflow) return Number.NaN;
    if (bits === overflow && range !== 'finite') return Number.POSITIVE_INFINITY;
    const binade = Math.max(Math.floor(bits / leadingOne) - 1, 0);
    return (bits - binade * leadingOne) * 2 ** (minExponent + binade - fractionBits);
  };
  const encode = (magnitude: number) => {
    if (Number.isNaN(magnitude)) return nan;
    if (magnitude === Number.POSITIVE_INFINITY) return overflow;
    const exponent = Math.max(exponentOf(magnitude), minExponent);
    const significand = roundHalfToEven(magnitude / 2 ** (exponent - fractionBits));
    // The significand's leading one, and any carry from rounding, add to the exponent field.
    return Math.min((exponent - minExponent) * leadingOne + significand, overflow);
  };
  return {
    width,
    read(view, at) {
      const bits = readBits(view, at, width);
      return bits >= signBit ? -decode(bits - signBit) : decode(bits);
    },
    write(view, at, value) {
      const number = typeof value === 'bigint' ? roundToOdd(value) : value;
      const negative = number < 0 || Object.is(number, -0);
      writeBits(view, at, width, (negative ? signBit : 0) + encode(Math.abs(number)));
    },
  };
}

function exponentOf(magnitude: number): number {
  const nearest = Math.round(Math.log2(magnitude));
  return 2 ** nearest > magnitude ? nearest - 1 : nearest;
}

function roundHalfToEven(value: number): number {
  const below = Math.floor(value);
  return value - below === 0.5 ? below + (below % 2) : Math.round(value);
}

/**
 * Fits a 64-bit integer in a number without rounding it twice: the bits that do not fit leave a
 * trace in the lowest one that does, which is all that a narrow float needs to know of them.
 */
function roundToOdd(value: bigint): number {
  if (value < 0n) return -roundToOdd(-value);
  if (value <= Number.MAX_SAFE_INTEGER) return Number(value);
  const lost = value & 0x7ffn;
  return Number(lost === 0n ? value : (value - lost) | 0x800n);
}

function readBits(view: DataView, at: number, width: number): number {
  if (width === 1) return view.getUint8(at);
  return width === 2 ? view.getUint16(at, true) : view.getUint32(at, true);
}

function writeBits(view: DataView, at: number, width: number, bits: number): void {
  if (width === 1) view.setUint8(at, bits);
  else if (width === 2) view.setUint16(at, bits, true);
  else view.setUint32(at, bits, true);
}

const float32 = float(8, 23);

const REALS: Partial<Record<DType, Codec>> = {
  bool,
  int8: integer(8, true),
  int16: integer(16, true),
  int32: integer(32, true),
  int64: integer(64, true),
  uint8: integer(8, false),
  uint16: integer(16, false),
  uint32: integer(32, false),
  uint64: integer(64, false),
  float8_e4m3fn: float(4, 3, 'finite'),
  float8_e5m2: float(5, 2),
  float16: float(5, 10),
  bfloat16: float(8, 7),
  float32,
  float64,
};

const COMPLEX_PARTS: Partial<Record<DType, Codec>> = { complex64: float32, complex128: float64 };
