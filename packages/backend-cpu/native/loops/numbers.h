// Converts one number. Nothing here branches in a way that the compiler cannot vectorise.
#pragma once

#include "simd.h"

namespace ferry {
namespace {

enum class Bool : uint8_t {};
enum class Float16 : uint16_t {};
enum class BFloat16 : uint16_t {};
enum class Float8E4M3 : uint8_t {};
enum class Float8E5M2 : uint8_t {};
// A float32 rounded to odd. Rounding that to a narrower float gives the same as rounding once.
enum class OddFloat32 : uint32_t {};

template <class T>
struct Complex {
  using Part = T;
};

constexpr int32_t kFloatInfinity = 0x7f800000;
constexpr int32_t kFloatMagnitude = 0x7fffffff;

// Shifts right, rounding to nearest even.
template <int Shift>
ALWAYS_INLINE uint32_t roundShift(uint32_t bits) {
  return (bits + ((1 << (Shift - 1)) - 1) + ((bits >> Shift) & 1)) >> Shift;
}

// A float with a narrower exponent than float32's.
template <int ExponentBits, int MantissaBits, bool HasInfinity>
struct MiniFloat {
  static constexpr int kSignBit = ExponentBits + MantissaBits;
  static constexpr int kShift = 23 - MantissaBits;
  static constexpr int kRebias = 127 - ((1 << (ExponentBits - 1)) - 1);
  static constexpr int32_t kNaN = (1 << kSignBit) - 1;
  static constexpr int32_t kLargest = HasInfinity ? kNaN >> MantissaBits << MantissaBits : kNaN - 1;
  // The float32 whose last place is worth one subnormal step: adding to it counts in those steps.
  static constexpr int32_t kStepCounter = (kRebias + kShift + 1) << 23;

  static ALWAYS_INLINE uint32_t encode(float value) {
    const int32_t magnitude = bitCast<int32_t>(value) & kFloatMagnitude;
    const int32_t normal = roundShift<kShift>(magnitude) - (kRebias << MantissaBits);
    const float steps = bitCast<float>(magnitude) + bitCast<float>(kStepCounter);
    const int32_t subnormal = bitCast<int32_t>(steps) - kStepCounter;
    const int32_t number = magnitude < (kRebias + 1) << 23 ? subnormal : min(normal, kLargest);
    const uint32_t sign = bitCast<uint32_t>(value) >> 31 << kSignBit;
    return sign | (magnitude > kFloatInfinity ? kNaN : number);
  }

  static ALWAYS_INLINE float decode(uint32_t bits) {
    const int32_t magnitude = bits & kNaN;
    const int32_t normal = (magnitude << kShift) + (kRebias << 23);
    const float subnormal = bitCast<float>(kStepCounter + magnitude) - bitCast<float>(kStepCounter);
    const int32_t number = magnitude < 1 << MantissaBits ? bitCast<int32_t>(subnormal) : normal;
    const int32_t special = magnitude >= (HasInfinity ? kLargest : kNaN) ? kFloatInfinity : 0;
    return bitCast<float>(bits >> kSignBit << 31 | number | special);
  }
};

template <class T>
struct Codec;
template <>
struct Codec<Float16> : MiniFloat<5, 10, true> {};
template <>
struct Codec<Float8E4M3> : MiniFloat<4, 3, false> {};
template <>
struct Codec<Float8E5M2> : MiniFloat<5, 2, true> {};
template <>
struct Codec<BFloat16> {
  static ALWAYS_INLINE uint32_t encode(float value) {
    return value != value ? 0x7fc0 : roundShift<16>(bitCast<uint32_t>(value));
  }
  static ALWAYS_INLINE float decode(uint32_t bits) { return bitCast<float>(bits << 16); }
};

template <class T, class... Candidates>
constexpr bool isOneOf = (std::is_same_v<T, Candidates> || ...);
template <class T>
constexpr bool isNarrowFloat = isOneOf<T, Float16, BFloat16, Float8E4M3, Float8E5M2>;
template <class T>
constexpr bool isComplex = isOneOf<T, Complex<float>, Complex<double>>;

// Clears the low bits, and sets the next one up if any of them was set.
template <int Count, class T>
ALWAYS_INLINE T foldLowBits(T bits) {
  constexpr T kLow = (T{1} << Count) - 1;
  return (bits | ((bits & kLow) + kLow)) & ~kLow;
}

// Keeps at least 13 significant bits, two more than any narrow float has. A float32 holds those
// exactly, except where every narrow float underflows or overflows anyway.
template <class From>
ALWAYS_INLINE float roundToOdd(From value) {
  if constexpr (isOneOf<From, int64_t, uint64_t>) {
    const bool fitsDouble = value < From{1} << 53 && (value >= 0 || int64_t(value) > -(1LL << 53));
    return roundToOdd(static_cast<double>(fitsDouble ? value : foldLowBits<11>(value)));
  } else if constexpr (isOneOf<From, int32_t, uint32_t>) {
    const bool fitsFloat = value < From{1} << 24 && int32_t(value) > -(1 << 24);
    return static_cast<From>(fitsFloat ? value : foldLowBits<8>(uint32_t(value)));
  } else {
    return bitCast<double>(foldLowBits<40>(bitCast<uint64_t>(static_cast<double>(value))));
  }
}

// Converts floats to integers. Given constant bounds, GCC would test for each outcome apart and
// merge the results, at a third of the speed, so they are hidden from it.
template <class To, class From>
class Saturate {
 public:
  ALWAYS_INLINE Saturate() { asm("" : "+m"(lowest_), "+m"(highest_), "+m"(zero_)); }

  ALWAYS_INLINE To operator()(From value) const {
    const From bounded = max(value == value ? value : zero_, lowest_);
    if constexpr (sizeof(To) < 4 || sizeof(To) < sizeof(From)) {
      using Whole = std::conditional_t<sizeof(To) < 4, int32_t, To>;
      return static_cast<Whole>(min(bounded, highest_));
    } else {
      // `highest_` was rounded up, to just beyond what fits.
      const bool fits = bounded < highest_;
      const To truncated = static_cast<To>(fits ? bounded : zero_);
      return fits ? truncated : kHighest;
    }
  }

 private:
  static constexpr To kHighest = static_cast<Bits<sizeof(To)>>(-1) >> std::is_signed_v<To>;
  From lowest_ = std::is_signed_v<To> ? -From(kHighest) - 1 : 0;
  From highest_ = From(kHighest);
  From zero_ = 0;
};

// For every other pair.
template <class To, class From>
ALWAYS_INLINE To convert(From value) {
  if constexpr (std::is_same_v<From, Bool>) {
    return convert<To>(min<uint8_t>(static_cast<uint8_t>(value), 1));
  } else if constexpr (isNarrowFloat<From>) {
    return convert<To>(Codec<From>::decode(static_cast<uint32_t>(value)));
  } else if constexpr (isNarrowFloat<To> && !std::is_same_v<From, float>) {
    return convert<To>(sizeof(From) < 4 ? static_cast<float>(value) : roundToOdd(value));
  } else if constexpr (isNarrowFloat<To>) {
    return static_cast<To>(static_cast<Bits<sizeof(To)>>(Codec<To>::encode(value)));
  } else if constexpr (std::is_same_v<To, Bool>) {
    return static_cast<Bool>(value != 0);
  } else if constexpr (std::is_same_v<To, OddFloat32>) {
    return static_cast<OddFloat32>(bitCast<uint32_t>(roundToOdd(value)));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace
}  // namespace ferry
