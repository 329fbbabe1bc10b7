// Loops that convert a dense run. Only pairs that take one step have a loop: src/conversion.ts
// sends the others through a third type.
#pragma once

#include "numbers.h"

namespace ferry {
namespace {

using CastLoop = void (*)(char* dst, const char* src, int64_t count);

// Compilers do not vectorise to the float16 instructions. Returns how many numbers it converted.
template <class To, class From>
ALWAYS_INLINE int64_t castByHardware([[maybe_unused]] char* dst, [[maybe_unused]] const char* src,
                                     [[maybe_unused]] int64_t count) {
  int64_t done = 0;
#ifdef __F16C__
  constexpr int kStep = kVectorBytes / sizeof(float);
  if constexpr (std::is_same_v<From, Float16> || std::is_same_v<To, Float16>) {
    for (; done + kStep <= count; done += kStep) {
      char* out = dst + done * sizeof(To);
      const char* in = src + done * sizeof(From);
#ifdef __AVX512F__
      if constexpr (std::is_same_v<From, Float16>) {
        store(out, _mm512_maskz_cvtph_ps(0xffff, load<__m256i>(in)));
      } else {
        store(out, _mm512_maskz_cvtps_ph(0xffff, load<__m512>(in), _MM_FROUND_TO_NEAREST_INT));
      }
#else
      if constexpr (std::is_same_v<From, Float16>) {
        store(out, _mm256_cvtph_ps(load<__m128i>(in)));
      } else {
        store(out, _mm256_cvtps_ph(load<__m256>(in), _MM_FROUND_TO_NEAREST_INT));
      }
#endif
    }
  }
#endif
  return done;
}

template <class To, class From>
void castReal(char* __restrict dst, const char* __restrict src, int64_t count) {
  const auto castRest = [=](auto cast) {
    for (int64_t i = castByHardware<To, From>(dst, src, count); i < count; i++) {
      store<To>(dst + i * sizeof(To), cast(load<From>(src + i * sizeof(From))));
    }
  };
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    castRest(Saturate<To, From>());
  } else {
    castRest([](From value) { return convert<To>(value); });
  }
}

template <class Part, class From>
void castToComplex(char* __restrict dst, const char* __restrict src, int64_t count) {
  if constexpr (isComplex<From>) {
    castReal<Part, typename From::Part>(dst, src, 2 * count);
  } else {
    for (int64_t i = 0; i < count; i++) {
      store<Part>(dst + 2 * i * sizeof(Part), load<From>(src + i * sizeof(From)));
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
    if constexpr (isComplex<From> || std::is_floating_point_v<From>) {
      return castToComplex<typename To::Part, From>;
    }
  } else if constexpr (isNarrowFloat<To>) {
    if constexpr (isOneOf<From, float, OddFloat32>) return castReal<To, float>;
  } else if constexpr (isNarrowFloat<From>) {
    if constexpr (std::is_same_v<To, float>) return castReal<To, From>;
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
