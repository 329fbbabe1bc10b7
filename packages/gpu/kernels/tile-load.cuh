// The first half of a tiled copy: from the source into the image.
#pragma once
#include "tile.cuh"

// Elements that enter the image together. Its strides equal the source's modulo this number, so
// what is aligned in the source is aligned in the image.
template <class Op>
constexpr u32 kPerDeposit =
    kPerWord<Op::kDstWidth> < Op::kCount ? kPerWord<Op::kDstWidth> : Op::kCount;

// Reads a pack that may hang over an end of the source, whose allocation may stop there.
template <int Width, u32 Count>
INLINE Pack loadNearEnd(const Tile& p, i32 start) {
  const char* const address = p.src + i64(start) * Width;
  if (start >= 0 && start + Count <= p.srcLength) return load<Count * Width>(address);
  Pack pack = {};
#pragma unroll
  for (u32 i = 0; i < Count; i++) {
    if (start + i < p.srcLength) insert<Width>(pack, i, load<Width>(address + i * Width));
  }
  return pack;
}

// Stores the parts of a cast pack that touch its run. It lies `inRun` elements into the run.
template <class Op>
INLINE void deposit(const Tile& p, const Pack& cast, i32 inRun, char* target) {
  constexpr u32 kStep = kPerDeposit<Op>;
  constexpr int kBytes = kStep * Op::kDstWidth;
#pragma unroll
  for (u32 i = 0; i < Op::kCount / kStep; i++) {
    const u32 last = inRun + (i + 1) * kStep - 1;
    if (last < p.runLength + kStep - 1)
      store<kBytes>(target + i * kBytes, extract<kBytes>(cast, i));
  }
}

// Each thread has up to `InFlight` loads under way before it needs the first.
template <class Op, u32 InFlight, bool NearEnd, class Convert>
INLINE void fillImage(const Tile& p, u32 tileStart, char* image, Convert convert) {
  constexpr int kWidth = Op::kSrcWidth;
  constexpr u32 kCount = Op::kCount;
  const u32 srcPhase = u32(u64(p.src)) / kWidth;

#pragma unroll 1
  for (u32 first = threadIdx.x; first < p.packs; first += InFlight * kThreads) {
    u32 runs[InFlight];
#pragma unroll
    for (u32 i = 0; i < InFlight; i++) runs[i] = p.byPacksPerRun.divide(first + i * kThreads);

    Offsets from[InFlight] = {};
    locate(p, p.runAxes, runs, from);
    Pack packs[InFlight] = {};
    i32 inRun[InFlight];
#pragma unroll
    for (u32 i = 0; i < InFlight; i++) {
      const u32 pack = first + i * kThreads;
      const u32 runStart = tileStart + from[i].memory;
      inRun[i] = (pack - runs[i] * p.packsPerRun) * kCount - (srcPhase + runStart) % kCount;
      const u32 start = runStart + inRun[i];
      if (pack >= p.packs) continue;
      packs[i] = NearEnd ? loadNearEnd<kWidth, kCount>(p, start)
                         : load<kCount * kWidth>(p.src + u64(start) * kWidth);
    }

    // A second pass over the axes stops the compiler from waiting for one load before the next.
    Offsets to[InFlight] = {};
    locate(p, p.runAxes, runs, to);
#pragma unroll
    for (u32 i = 0; i < InFlight; i++) {
      if (first + i * kThreads >= p.packs) break;
      const Pack cast = convert(packs[i], runs[i], inRun[i]);
      deposit<Op>(p, cast, inRun[i], image + i32(to[i].image + inRun[i] * Op::kDstWidth));
    }
  }
}

// A lone run needs no locating and has no neighbour in the image, so its packs go there whole. The
// first starts `lead` elements before the run, at `packsStart`.
template <class Op, u32 InFlight, class Convert>
INLINE void fillFromOneRun(const Tile& p, u32 tileStart, u32 lead, char* packsStart,
                           Convert convert) {
  constexpr int kSrcBytes = Op::kCount * Op::kSrcWidth;
  constexpr int kDstBytes = Op::kCount * Op::kDstWidth;
#pragma unroll 1
  for (u32 first = threadIdx.x; first < p.packs; first += InFlight * kThreads) {
    const char* const src = p.src + u64(tileStart - lead) * Op::kSrcWidth + first * kSrcBytes;
    Pack packs[InFlight] = {};
#pragma unroll
    for (u32 i = 0; i < InFlight; i++) {
      if (first + i * kThreads < p.packs)
        packs[i] = load<kSrcBytes>(src + i * kThreads * kSrcBytes);
    }
#pragma unroll
    for (u32 i = 0; i < InFlight; i++) {
      const u32 pack = first + i * kThreads;
      if (pack >= p.packs) break;
      store<kDstBytes>(packsStart + pack * kDstBytes,
                       convert(packs[i], 0, pack * Op::kCount - lead));
    }
  }
}
