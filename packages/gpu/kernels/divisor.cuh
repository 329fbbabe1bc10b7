// Division by multiplying. src/kernels/struct.ts works out the constants.
#pragma once
#include "platform.cuh"

INLINE u32 least(u32 a, u32 b) { return a < b ? a : b; }

// For numbers below 2^31.
struct Divisor {
  u32 value, multiplier, shift;

  // Takes the lowest digit, in this base, off `index` and returns it.
  INLINE u32 peel(u32& index) const {
    const u32 quotient = (__umulhi(index, multiplier) + index) >> shift;
    const u32 digit = index - quotient * value;
    index = quotient;
    return digit;
  }
};

// For numbers whose product with the divisor is below 2^31.
struct SmallDivisor {
  u32 multiplier;

  INLINE u32 divide(u32 number) const { return __umulhi(2 * number, multiplier); }
};
