// A cast with a fused multiply-add, in float, between its two halves.
#pragma once
#include "cast.cuh"

constexpr u32 kMaxInlineFactors = 16;

struct alignas(8) Factor {
  float scale, bias;
};

// Ends the struct of every scaled copy. src/kernels/struct.ts writes it.
struct Factors {
  const char* address;  // Null if they are in `values`.
  Factor values[kMaxInlineFactors];

  INLINE Factor operator[](u32 index) const {
    if (!address) return values[index];
    const Pack pair = load<sizeof(Factor)>(address + u64(index) * sizeof(Factor));
    return {__uint_as_float(pair.words[0]), __uint_as_float(pair.words[1])};
  }
};

template <int DstWidth, int SrcWidth>
struct Scale {
  static constexpr int kDstWidth = DstWidth;
  static constexpr int kSrcWidth = SrcWidth;
  static constexpr int kCount = Cast<DstWidth, SrcWidth>::kCount;

  // `factorOf(i)` is the factor of the pack's element `i`.
  template <class FactorOf>
  static INLINE Pack apply(const Pack& pack, DTypes dtypes, FactorOf factorOf) {
    float values[kCount] = {};
    withType<SrcWidth>(dtypes.src, [&](auto from) { widen<decltype(from)>(pack, values); });
#pragma unroll
    for (int i = 0; i < kCount; i++) {
      const Factor factor = factorOf(i);
      values[i] = fmaf(values[i], factor.scale, factor.bias);
    }
    return withType<DstWidth>(dtypes.dst, [&](auto to) { return narrow<decltype(to)>(values); });
  }

  template <class From>
  static INLINE void widen(const Pack& pack, float (&values)[kCount]) {
    if constexpr (!kIsComplex<From>) {
#pragma unroll
      for (int i = 0; i < kCount; i++) {
        values[i] = convert<float>(fromPack<From>(extract<SrcWidth>(pack, i)));
      }
    }
  }

  template <class To>
  static INLINE Pack narrow(const float (&values)[kCount]) {
    Pack pack = {};
#pragma unroll
    for (int i = 0; i < kCount; i++) insert<DstWidth>(pack, i, toPack(convert<To>(values[i])));
    return pack;
  }
};
