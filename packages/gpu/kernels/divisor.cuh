#pragma once
#include "platform.cuh"

// Divides numbers below 2^31 by multiplying. src/kernels/struct.ts works out the constants.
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
