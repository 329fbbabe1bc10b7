// The floats narrower than 32 bits. Each widens to float exactly, and is made from a float by
// rounding to nearest even.
#pragma once
#include "platform.cuh"

constexpr u32 kFloatSign = 0x80000000;
constexpr u32 kFloatInfinity = 0x7f800000;

// Rounds to a format whose largest result, infinity or not, has the code `Overflow`.
template <int ExponentBits, int MantissaBits, u32 Overflow>
INLINE u32 narrowFloat(float value) {
  constexpr int kDropped = 23 - MantissaBits;
  constexpr u32 kRebias = 128 - (1 << (ExponentBits - 1));
  constexpr u32 kSign = 1 << (ExponentBits + MantissaBits);
  const u32 bits = __float_as_uint(value);
  const u32 magnitude = bits & ~kFloatSign;
  const u32 tieToEven = (1 << (kDropped - 1)) - 1 + (magnitude >> kDropped & 1);
  u32 code = (magnitude - (kRebias << 23) + tieToEven) >> kDropped;
  if (kRebias > 0 && magnitude < (kRebias + 1) << 23) {
    // This number's last place is worth one subnormal, so adding it does the rounding.
    constexpr u32 kAligner = (kRebias + 1 + kDropped) << 23;
    code = __float_as_uint(__uint_as_float(magnitude) + __uint_as_float(kAligner)) - kAligner;
  }
  if (code > Overflow) code = Overflow;
  if (magnitude > kFloatInfinity) code = kSign - 1;
  return code | (bits >> (31 - ExponentBits - MantissaBits) & kSign);
}

struct Float16 {
  u16 bits;

  static INLINE Float16 from(float value) {
    return {kHasFloat16 ? nativeToFloat16(value) : u16(narrowFloat<5, 10, 0x7c00>(value))};
  }

  INLINE float widen() const {
    if (kHasFloat16) return nativeFromFloat16(bits);
    const u32 moved = u32(bits & 0x8000) << 16 | u32(bits & 0x7fff) << 13;
    if ((bits & 0x7c00) == 0x7c00) return __uint_as_float(moved | kFloatInfinity);
    return __uint_as_float(moved) * 0x1p112f;
  }
};

struct BFloat16 {
  u16 bits;

  static INLINE BFloat16 from(float value) {
    return {kHasBFloat16 ? nativeToBFloat16(value) : u16(narrowFloat<8, 7, 0x7f80>(value))};
  }

  INLINE float widen() const { return __uint_as_float(u32(bits) << 16); }
};

struct Float8E4M3 {
  u8 bits;

  static INLINE Float8E4M3 from(float value) {
    return {kHasFloat8 ? nativeToSaturatedE4M3(value) : u8(narrowFloat<4, 3, 0x7e>(value))};
  }

  INLINE float widen() const {
    if (kHasFloat8) return Float16{nativeE4M3ToFloat16(bits)}.widen();
    const u32 magnitude = bits & 0x7f;
    const u32 half = magnitude == 0x7f ? 0x7fff : (bits & 0x80) << 8 | magnitude << 7;
    return Float16{u16(half)}.widen() * 0x1p8f;
  }
};

struct Float8E5M2 {
  u8 bits;

  static INLINE Float8E5M2 from(float value) {
    if (!kHasFloat8) return {u8(narrowFloat<5, 2, 0x7c>(value))};
    // Infinity is the code after the one at which the instruction saturates.
    return {u8(nativeToSaturatedE5M2(value) + (fabsf(value) >= 61440.0f))};
  }

  INLINE float widen() const { return Float16{u16(bits << 8)}.widen(); }
};

// Note [Round to odd]
// A wide number reaches a narrow float by way of float, and rounding to nearest twice can be wrong.
// So the first step truncates, and sets the last bit if anything was lost: the result then lies on
// the same side of every tie as the original.

INLINE float roundToOdd(double value) {
  const float nearest = float(value);
  const double error = fabs(double(nearest)) - fabs(value);
  const u32 bits = __float_as_uint(nearest);
  return __uint_as_float(error > 0 ? (bits - 1) | 1 : bits | (error < 0));
}

INLINE float roundToOdd(u32 value) {
  const u32 lost = 0xffull >> __clz(value);
  return float((value | ((value & lost) + lost)) & ~lost);
}

INLINE float roundToOdd(u64 value) {
  const u64 lost = 0xffffffffffull >> __clzll(value | 1);
  return float((value | ((value & lost) + lost)) & ~lost);
}

INLINE float roundToOdd(i32 value) {
  return copysignf(roundToOdd(value < 0 ? -u32(value) : u32(value)), value < 0 ? -1.0f : 1.0f);
}

INLINE float roundToOdd(i64 value) {
  return copysignf(roundToOdd(value < 0 ? -u64(value) : u64(value)), value < 0 ? -1.0f : 1.0f);
}

// The remaining types fit in a float.
template <class Number>
INLINE float roundToOdd(Number value) {
  return float(value);
}
