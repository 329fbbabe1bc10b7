// Builds a shader's `convert`, which maps one element's bits, from the low end of a vec4u.
import type { DType } from '@tensorferry/core';
import { NUMBERS } from './numbers.js';

/** WGSL expressions, each made from another. Bits and integers are `U64`s. */
interface Codec {
  toReal(bits: string): string;
  fromReal(real: string): string;
  /** Between integers and bools, a cast needs no `Real`. */
  readonly whole?: { toInteger(bits: string): string; fromInteger(integer: string): string };
}

const truthOf = (value: string) => `U64(u32(nonzero(${value})), 0)`;

const bool: Codec = {
  toReal: (bits) => `from_integer(${truthOf(bits)}, false)`,
  fromReal: (real) => truthOf(`${real}.significand`),
  whole: { toInteger: truthOf, fromInteger: truthOf },
};

function integer(size: number, signed: boolean): Codec {
  const toInteger = (bits: string) => (signed ? `sign_extend(${bits}, ${size})` : bits);
  return {
    toReal: (bits) => `from_integer(${toInteger(bits)}, ${signed})`,
    fromReal: (real) => `to_integer(${real}, ${size}, ${signed})`,
    // Storing drops the high bits, which wraps.
    whole: { toInteger, fromInteger: (value) => value },
  };
}

function float(exponentBits: number, fractionBits: number, range?: 'finite'): Codec {
  const format = `Format(${exponentBits}, ${fractionBits}, ${range === 'finite'})`;
  return {
    toReal: (bits) => `from_float(${bits}, ${format})`,
    fromReal: (real) => `to_float(${real}, ${format})`,
  };
}

const CODECS: Partial<Record<DType, Codec>> = {
  bool,
  uint8: integer(8, false),
  uint16: integer(16, false),
  uint32: integer(32, false),
  uint64: integer(64, false),
  int8: integer(8, true),
  int16: integer(16, true),
  int32: integer(32, true),
  int64: integer(64, true),
  float64: float(11, 52),
  float32: float(8, 23),
  bfloat16: float(8, 7),
  float16: float(5, 10),
  float8_e5m2: float(5, 2),
  float8_e4m3fn: float(4, 3, 'finite'),
  complex64: float(8, 23),
  complex128: float(11, 52),
};

/** Undefined for a dtype that this version does not know how to cast. */
export function convertFunction(to: DType, from: DType): string | undefined {
  if (to === from) return 'fn convert(element: vec4u) -> vec4u { return element; }';
  const [writer, reader] = [CODECS[to], CODECS[from]];
  if (!writer || !reader) return undefined;
  const part =
    writer.whole && reader.whole
      ? writer.whole.fromInteger(reader.whole.toInteger('bits'))
      : writer.fromReal(reader.toReal('bits'));
  // Past a real element all bits are 0, and those cast to the imaginary part that it needs.
  const parts = from === 'complex64' ? 'vec4u(element.x, 0, element.y, 0)' : 'element';
  return /* wgsl */ `${NUMBERS}
fn convert_part(bits: U64) -> U64 { return ${part}; }

fn convert(element: vec4u) -> vec4u {
  let parts = ${parts};
  let converted = vec4u(convert_part(parts.xy), convert_part(parts.zw));
  return ${to === 'complex64' ? 'converted.xzyw' : 'converted'};
}`;
}
