// Numbers as arguments. One that its parameter cannot hold is refused, never wrapped or truncated.
import { type DType, dtypeWidth } from '../dtype.js';
import { patternOf } from '../tensor/values.js';

export interface ValueRule {
  /** For errors. */
  readonly wanted: string;
  /** What the backend is given, or undefined if the value will not do. */
  convert(value: unknown): number | bigint | undefined;
}

/** The least magnitude that rounds past each float's largest finite value. */
const OVERFLOWS: Partial<Record<DType, number>> = {
  float64: Infinity,
  float32: 2 ** 128 - 2 ** 103,
  bfloat16: 2 ** 128 - 2 ** 119,
  float16: 65520,
  float8_e5m2: 61440,
  float8_e4m3fn: 464,
};

export function ruleFor(dtype: DType): ValueRule {
  const overflow = OVERFLOWS[dtype];
  if (overflow) return floatRule(dtype, overflow);
  return dtype === 'bool' ? BOOLEAN_RULE : integerRule(dtype);
}

const BOOLEAN_RULE: ValueRule = {
  wanted: 'true or false',
  convert: (value) => (typeof value === 'boolean' ? Number(value) : undefined),
};

function integerRule(dtype: DType): ValueRule {
  const bits = 8 * dtypeWidth(dtype);
  const least = dtype.startsWith('u') ? 0n : -(1n << BigInt(bits - 1));
  const most = least + (1n << BigInt(bits)) - 1n;
  const [low, high] = [Number(least), Number(most)];
  return {
    wanted: `an integer from ${least} to ${most}${bits === 64 ? ', as a bigint beyond 2^53 - 1' : ''}`,
    convert(value) {
      if (typeof value === 'number') {
        return Number.isSafeInteger(value) && value >= low && value <= high ? value : undefined;
      }
      if (typeof value !== 'bigint' || value < least || value > most) return undefined;
      return bits === 64 ? value : Number(value);
    },
  };
}

function floatRule(dtype: DType, overflow: number): ValueRule {
  const encode = dtypeWidth(dtype) < 4 ? bitsEncoder(dtype) : undefined;
  // The one float with no infinity would make it 448.
  const hasInfinity = dtype !== 'float8_e4m3fn';
  return {
    wanted: `a number within the range of ${dtype}`,
    convert(value) {
      if (typeof value !== 'number') return undefined;
      if (Math.abs(value) >= overflow && (Number.isFinite(value) || !hasInfinity)) return undefined;
      return encode ? encode(value) : value;
    },
  };
}

/** A cast costs about as much as a launch, and most launches repeat the last value. */
function bitsEncoder(dtype: DType): (value: number) => number {
  let last = { value: 0, bits: 0 };
  return (value) => {
    if (!Object.is(value, last.value)) {
      const [low, high = 0] = patternOf('launch', value, dtype).bytes;
      last = { value, bits: low | (high << 8) };
    }
    return last.bits;
  };
}
