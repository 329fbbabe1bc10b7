import type { DType } from '@tensorferry/core';

/** In the order of native/loops/casts.h. The last is float32 rounded to odd. */
const TYPES = [
  'bool',
  'int8',
  'int16',
  'int32',
  'int64',
  'uint8',
  'uint16',
  'uint32',
  'uint64',
  'float16',
  'bfloat16',
  'float32',
  'float64',
  'complex64',
  'complex128',
  'float8_e4m3fn',
  'float8_e5m2',
  'odd_float32',
] as const;
type Type = (typeof TYPES)[number];

/** Indices into `TYPES`. A step from a type to itself is skipped. */
export interface Conversion {
  readonly from: number;
  readonly via: number;
  readonly to: number;
  /** Roughly, for one element on one core. */
  readonly ns: number;
}

export const NO_CONVERSION: Conversion = { from: 0, via: 0, to: 0, ns: 0 };
const STEP_NS = 0.05;

const NARROW_FLOATS: readonly Type[] = ['float16', 'bfloat16', 'float8_e4m3fn', 'float8_e5m2'];
const WIDER_THAN_FLOAT32: readonly Type[] = ['int32', 'uint32', 'int64', 'uint64', 'float64'];

const known = new Map<DType, Map<DType, Conversion>>();

/** The dtypes are equal, or core has checked that the cast exists. */
export function conversionFor(from: DType, to: DType): Conversion {
  if (from === to) return NO_CONVERSION;
  return known.get(from)?.get(to) ?? remember(from, to);
}

/** The scale and bias are applied between the two steps. */
export const scaledConversion = (from: DType, to: DType): Conversion => ({
  from: TYPES.indexOf(from as Type),
  via: TYPES.indexOf('float32'),
  to: TYPES.indexOf(to as Type),
  ns: 3 * STEP_NS,
});

function remember(from: DType, to: DType): Conversion {
  const via = stopover(from as Type, to as Type);
  // Wrapping between the signed and unsigned integers of one width changes no bit.
  const keepsBits = from === `u${to}` || to === `u${from}`;
  const conversion = keepsBits
    ? NO_CONVERSION
    : {
        from: TYPES.indexOf(from as Type),
        via: TYPES.indexOf(via),
        to: TYPES.indexOf(to as Type),
        ns: via === from ? STEP_NS : 2 * STEP_NS,
      };
  known.set(from, (known.get(from) ?? new Map()).set(to, conversion));
  return conversion;
}

/** The type between the two steps of a cast, chosen so that only one step rounds; else `from`. */
function stopover(from: Type, to: Type): Type {
  // A bfloat16 is so nearly a float32 that its loops take both steps at once.
  const other = from === 'bfloat16' ? to : to === 'bfloat16' ? from : undefined;
  if (other && !NARROW_FLOATS.includes(other)) return from;
  if (from === 'float64' && to === 'float16') return from;
  if (NARROW_FLOATS.includes(from)) return to === 'float32' ? from : 'float32';
  if (NARROW_FLOATS.includes(to)) {
    return WIDER_THAN_FLOAT32.includes(from) ? 'odd_float32' : 'float32';
  }
  return from;
}
