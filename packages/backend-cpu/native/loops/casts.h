// Loops that convert a dense run. Only pairs that take one step have a loop: src/conversion.ts
// sends the others through a third type.
#pragma once

#include "numbers.h"

namespace ferry {
namespace {

using CastLoop = void (*)(char* dst, const char* src, int64_t count);

constexpr int kFloatsInVector = kVectorBytes / sizeof(float);
[[maybe_unused]] constexpr int kToNearest = 0;

// Compilers do not vectorise to the float16 instructions. Returns false if it did nothing.
template <class To, class From, int Count>
ALWAYS_INLINE bool castByHardware([[maybe_unused]] char* dst, [[maybe_unused]] const char* src) {
#ifdef __AVX512F__
  if constexpr (Count == 16 && std::is_same_v<From, Float16>) {
    return store(dst, _mm512_maskz_cvtph_ps(0xffff, load<__m256i>(src))), true;
  } else if constexpr (Count == 16 && std::is_same_v<To, Float16> && std::is_same_v<From, float>) {
    return store(dst, _mm512_maskz_cvtps_ph(0xffff, load<__m512>(src), kToNearest)), true;
  }
#endif
#ifdef __F16C__
  if constexpr (Count == 8 && std::is_same_v<From, Float16>) {
    return store(dst, _mm256_cvtph_ps(load<__m128i>(src))), true;
  } else if constexpr (Count == 8 && std::is_same_v<To, Float16> && std::is_same_v<From, float>) {
    return store(dst, _mm256_cvtps_ph(load<__m256>(src), kToNearest)), true;
  }
#endif
  return false;
}

// Both kinds of float8 are a float16 but for a shift, and the exponent's bias in one.
template <class From, int Count>
ALWAYS_INLINE bool widenByHardware([[maybe_unused]] char* dst, [[maybe_unused]] const char* src) {
#ifdef __F16C__
  if constexpr (Count == kFloatsInVector && isOneOf<From, Float8E4M3, Float8E5M2>) {
    constexpr bool kIsE4M3 = std::is_same_v<From, Float8E4M3>;
    using Halves = Vector<int16_t, 2 * Count>;
    using Floats = Vector<float, 4 * Count>;
#ifdef __AVX512F__
    auto halves = Halves(_mm256_cvtepi8_epi16(load<__m128i>(src)));
#else
    auto halves = Halves(_mm_cvtepi8_epi16(_mm_cvtsi64_si128(load<int64_t>(src))));
#endif
    halves *= kIsE4M3 ? 1 << 7 : 1 << 8;
    // Only a NaN's bits carry into the top bit of the exponent, which for the rest is cleared.
    if constexpr (kIsE4M3) halves ^= (halves ^ ((halves & 0x3f80) + 0x80)) & 0x4000;
    Floats floats;
    castByHardware<float, Float16, Count>(reinterpret_cast<char*>(&floats),
                                          reinterpret_cast<char*>(&halves));
    return store(dst, kIsE4M3 ? floats * 256 : floats), true;
  }
#endif
  return false;
}

template <class To, class From, class Cast>
ALWAYS_INLINE void castEach(char* __restrict dst, const char* __restrict src, int64_t count,
                            Cast cast) {
#pragma GCC unroll 1
  for (int64_t i = 0; i < count; i++) {
    store<To>(dst + i * sizeof(To), cast(load<From>(src + i * sizeof(From))));
  }
}

// A double reaches float16 by way of a float32 that never leaves its register.
template <class To, class From, int Count>
ALWAYS_INLINE bool narrowByHardware([[maybe_unused]] char* dst, [[maybe_unused]] const char* src) {
  if constexpr (kVectorBytes > 16 && std::is_same_v<To, Float16> && std::is_same_v<From, double>) {
    char floats[Count * sizeof(float)];
    castEach<float, double>(floats, src, Count, [](double value) { return roundToOdd(value); });
    return castByHardware<Float16, float, Count>(dst, floats);
  }
  return false;
}

// Before AVX-512, x86 converts between floats and 64-bit integers one at a time.
#if defined(__x86_64__) && !defined(__AVX512DQ__)
template <class Long, class Other>
constexpr bool kCastsSlowly =
    isOneOf<Long, int64_t, uint64_t> && isOneOf<Other, float, double, BFloat16, OddFloat32>;
#else
template <class Long, class Other>
constexpr bool kCastsSlowly = false;
#endif

// Most such numbers are small enough to go by way of int32. Returns false if it did nothing.
template <class To, class From, int Count>
ALWAYS_INLINE bool castSmallNumbers([[maybe_unused]] char* dst, [[maybe_unused]] const char* src) {
  if constexpr (kCastsSlowly<To, From> || kCastsSlowly<From, To>) {
    using Number = std::conditional_t<std::is_same_v<From, BFloat16>, float, From>;
    constexpr bool kIsUnsigned = isOneOf<uint64_t, To, From>;
    constexpr Number kLimit = 1 << 30;
    Bits<sizeof(Number)> outliers = 0;
#pragma GCC unroll 1
    for (int i = 0; i < Count; i++) {
      const Number number = convert<Number>(load<From>(src + i * sizeof(From)));
      outliers |= !((number < kLimit) & (number >= (kIsUnsigned ? 0 : -kLimit)));
    }
    if (outliers != 0) return false;
    castEach<To, From>(dst, src, Count,
                       [](From value) { return convert<To>(convert<int32_t>(value)); });
    return true;
  }
  return false;
}

// Whole blocks leave the compiler no remainder, which it would finish one by one.
template <class To, class From, int Count, class Cast>
ALWAYS_INLINE void castInBlocks(char* dst, const char* src, int64_t count, Cast cast) {
  if (count < Count) {
    constexpr int kFewer = Count == 64 ? 16 : 8;
    if constexpr (Count > kFewer) return castInBlocks<To, From, kFewer>(dst, src, count, cast);
    // The remainder tells the compiler that there are too few to vectorise.
    return castEach<To, From>(dst, src, count % Count, cast);
  }
  inBlocks<Count, sizeof(To)>(dst, count, [=](int64_t i) {
    char* out = dst + i * sizeof(To);
    const char* in = src + i * sizeof(From);
    if (castByHardware<To, From, Count>(out, in) || widenByHardware<From, Count>(out, in) ||
        narrowByHardware<To, From, Count>(out, in)) {
      return;
    }
    if (!castSmallNumbers<To, From, Count>(out, in)) castEach<To, From>(out, in, Count, cast);
  });
}

template <class To, class From>
void castReal(char* __restrict dst, const char* __restrict src, int64_t count) {
  constexpr bool kHasInstruction =
      kVectorBytes > 16 &&
      (std::is_same_v<To, Float16> || isOneOf<From, Float16, Float8E4M3, Float8E5M2>);
  constexpr int kNarrowest = sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From);
  constexpr bool kChecksRange = kCastsSlowly<To, From> || kCastsSlowly<From, To>;
  constexpr int kCount = kHasInstruction ? kFloatsInVector
                         : kChecksRange  ? 32
                                         : kVectorBytes / kNarrowest;
  using Number = std::conditional_t<std::is_same_v<From, BFloat16>, float, From>;
  if constexpr (std::is_floating_point_v<Number> && std::is_integral_v<To>) {
    castInBlocks<To, From, kCount>(dst, src, count,
                                   [saturate = Saturate<To, Number>()](From value) {
                                     return saturate(convert<Number>(value));
                                   });
  } else {
    castInBlocks<To, From, kCount>(dst, src, count, [](From value) { return convert<To>(value); });
  }
}

template <class Part, class From>
void castToComplex(char* __restrict dst, const char* __restrict src, int64_t count) {
  if constexpr (isComplex<From>) {
    castReal<Part, typename From::Part>(dst, src, 2 * count);
  } else {
    for (int64_t i = 0; i < count; i++) {
      store<Part>(dst + 2 * i * sizeof(Part), convert<Part>(load<From>(src + i * sizeof(From))));
      store<Part>(dst + (2 * i + 1) * sizeof(Part), 0);
    }
  }
}

template <class To, class From>
constexpr CastLoop findCastLoop() {
  constexpr bool fromPlain = std::is_arithmetic_v<From> || std::is_same_v<From, Bool>;
  if constexpr (std::is_same_v<To, From>) {
    return nullptr;
  } else if constexpr (isComplex<To>) {
    if constexpr (isComplex<From> || fromPlain || std::is_same_v<From, BFloat16>) {
      return castToComplex<typename To::Part, From>;
    }
  } else if constexpr (isNarrowFloat<To>) {
    if constexpr (isOneOf<From, float, OddFloat32>) {
      return castReal<To, float>;
    } else if constexpr ((std::is_same_v<To, BFloat16> && fromPlain) ||
                         (std::is_same_v<To, Float16> && std::is_same_v<From, double>)) {
      return castReal<To, From>;
    }
  } else if constexpr (isNarrowFloat<From>) {
    constexpr bool isQuick = std::is_same_v<From, BFloat16> && !std::is_same_v<To, OddFloat32>;
    if constexpr (isQuick || std::is_same_v<To, float>) return castReal<To, From>;
  } else if constexpr (std::is_same_v<To, OddFloat32>) {
    if constexpr (fromPlain && sizeof(From) >= 4) return castReal<To, From>;
  } else if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    // Wrapping ignores the result's sign, and the source's unless it widens: fewer loops to build.
    using Source = std::conditional_t<(sizeof(To) > sizeof(From)), From, Bits<sizeof(From)>>;
    return castReal<Bits<sizeof(To)>, Source>;
  } else if constexpr (fromPlain) {
    return castReal<To, From>;
  }
  return nullptr;
}

template <class... Types>
struct CastTable {
  template <class From>
  static constexpr CastLoop kLoopsFrom[] = {findCastLoop<Types, From>()...};
  static constexpr const CastLoop* kLoops[] = {kLoopsFrom<Types>...};
};

// In the order of src/conversion.ts.
using Casts = CastTable<Bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                        uint64_t, Float16, BFloat16, float, double, Complex<float>, Complex<double>,
                        Float8E4M3, Float8E5M2, OddFloat32>;

}  // namespace
}  // namespace ferry
