/**
 * Exact conversions in integer arithmetic. WGSL's own may round either way and flush subnormals,
 * and it has no 64-bit types. Formats arrive as constants, so the compiler keeps only what is needed.
 */
export const NUMBERS = /* wgsl */ `
// The low word, then the high one.
alias U64 = vec2u;

fn shift_left(value: U64, count: u32) -> U64 {
  let bits = count % 32;
  // In two steps, because a shift by 32 is a shift by 0.
  let near = U64(value.x << bits, (value.y << bits) | ((value.x >> 1) >> (31 - bits)));
  return select(select(near, U64(0, near.x), count >= 32), U64(), count >= 64);
}

fn shift_right(value: U64, count: u32) -> U64 {
  let bits = count % 32;
  let near = U64((value.x >> bits) | ((value.y << 1) << (31 - bits)), value.y >> bits);
  return select(select(near, U64(near.y, 0), count >= 32), U64(), count >= 64);
}

fn add(a: U64, b: U64) -> U64 {
  let sum = a + b;
  return U64(sum.x, sum.y + u32(sum.x < a.x));
}

fn ones(count: u32) -> U64 { return ~shift_left(~U64(), count); }
fn placed(value: u32, position: u32) -> U64 { return shift_left(U64(value, 0), position); }
fn bit(value: U64, position: u32) -> bool { return (shift_right(value, position).x & 1) != 0; }
fn nonzero(value: U64) -> bool { return (value.x | value.y) != 0; }
fn less(a: U64, b: U64) -> bool { return select(a.y < b.y, a.x < b.x, a.y == b.y); }
fn least(a: U64, b: U64) -> U64 { return select(a, b, less(b, a)); }
fn negate_if(negative: bool, value: U64) -> U64 {
  return select(value, add(~value, U64(1, 0)), negative);
}

fn sign_extend(value: U64, bits: u32) -> U64 {
  return select(value, value | ~ones(bits), bit(value, bits - 1));
}

// Any value of any dtype, exactly. The significand's top bit is set, and is worth 2^exponent.
struct Real {
  negative: bool,
  nan: bool,
  exponent: i32,
  significand: U64,
}

// The exponent of infinity. Zero has its negative.
const ENDLESS = 1 << 20;

// magnitude * 2^scale
fn real(negative: bool, magnitude: U64, scale: i32) -> Real {
  let leading = countLeadingZeros(magnitude);
  let zeros = select(leading.y, 32 + leading.x, magnitude.y == 0);
  let exponent = select(-ENDLESS, scale + 63 - i32(zeros), nonzero(magnitude));
  return Real(negative, false, exponent, shift_left(magnitude, zeros));
}

fn from_integer(value: U64, is_signed: bool) -> Real {
  let negative = is_signed & bit(value, 63);
  return real(negative, negate_if(negative, value), 0);
}

fn to_integer(value: Real, bits: u32, is_signed: bool) -> U64 {
  let whole = shift_right(value.significand, u32(63 - value.exponent));
  let limit = select(ones(bits - u32(is_signed)), placed(u32(is_signed), bits - 1), value.negative);
  let magnitude = select(least(whole, limit), limit, value.exponent > 63);
  return select(negate_if(value.negative, magnitude), U64(), value.nan);
}

// A finite format has no infinity: its top exponent holds numbers and one NaN, and it saturates.
struct Format {
  exponent_bits: u32,
  fraction_bits: u32,
  finite: bool,
}

fn sign_position(format: Format) -> u32 { return format.exponent_bits + format.fraction_bits; }
fn min_exponent(format: Format) -> i32 { return 2 - (1i << (format.exponent_bits - 1)); }

// The largest magnitude that is not a NaN.
fn ceiling(format: Format) -> U64 {
  return ones(sign_position(format)) & ~ones(select(format.fraction_bits, 1u, format.finite));
}

fn from_float(bits: U64, format: Format) -> Real {
  let magnitude = bits & ones(sign_position(format));
  let field = shift_right(magnitude, format.fraction_bits).x;
  var value = real(
    bit(bits, sign_position(format)),
    (bits & ones(format.fraction_bits)) | placed(min(field, 1), format.fraction_bits),
    min_exponent(format) + i32(max(field, 1) - 1) - i32(format.fraction_bits),
  );
  value.nan = less(ceiling(format), magnitude);
  let infinite = !format.finite & all(magnitude == ceiling(format));
  value.exponent = select(value.exponent, ENDLESS, infinite);
  return value;
}

fn to_float(value: Real, format: Format) -> U64 {
  let above_min = value.exponent - min_exponent(format);
  let dropped = 63 - format.fraction_bits + u32(max(-above_min, 0));
  let kept = shift_right(value.significand, dropped);
  let past_tie = nonzero(value.significand & ones(dropped - 1));
  let round_up = bit(value.significand, dropped - 1) & (past_tie | bit(kept, 0));
  // The leading one of what is kept, and any carry from rounding, add to the exponent field.
  let binade = min(u32(max(above_min, 0)), ones(format.exponent_bits).x);
  let rounded = add(placed(binade, format.fraction_bits), add(kept, U64(u32(round_up), 0)));
  let magnitude = select(least(rounded, ceiling(format)), ones(sign_position(format)), value.nan);
  return magnitude | placed(u32(value.negative), sign_position(format));
}
`;
