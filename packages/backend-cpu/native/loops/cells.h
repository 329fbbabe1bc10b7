// Loops that move cells, which are a few bytes each, between a tensor and a packed tile.
#pragma once

#include "simd.h"

namespace ferry {
namespace {

// Moves exactly `Bytes` bytes.
template <int Bytes>
struct ExactMove {
  ALWAYS_INLINE void operator()(char* dst, const char* src) const { memcpy(dst, src, Bytes); }
};

// Moves between `Bytes` and twice as many, as two parts that overlap.
template <int Bytes>
struct OverlappingMove {
  int64_t nbytes;
  ALWAYS_INLINE void operator()(char* dst, const char* src) const {
    memcpy(dst, src, Bytes);
    memcpy(dst + nbytes - Bytes, src + nbytes - Bytes, Bytes);
  }
};

struct LongMove {
  int64_t nbytes;
  ALWAYS_INLINE void operator()(char* dst, const char* src) const {
    using Chunk = Bits<kVectorBytes>;
    const int64_t last = nbytes - kVectorBytes;
    for (int64_t i = 0; i < last; i += kVectorBytes) store(dst + i, load<Chunk>(src + i));
    store(dst + last, load<Chunk>(src + last));
  }
};

// Calls `loop` with the quickest way to move `nbytes`, so that it need not choose for each cell.
template <class Loop>
ALWAYS_INLINE void withMove(int64_t nbytes, Loop loop) {
  if (nbytes >= 64) return loop(LongMove{nbytes});
  if (withConstant<1, 2, 4, 8, 16>(nbytes, [&](auto size) { loop(ExactMove<size>{}); })) return;
  const int64_t part = int64_t{1} << (63 - __builtin_clzll(nbytes));
  withConstant<2, 4, 8, 16, 32>(part, [&](auto size) { loop(OverlappingMove<size>{nbytes}); });
}

// One side of a tile: where its cells lie in the tensor, and how far apart they are when packed.
struct Side {
  const int64_t* offsets;
  int64_t count;
  int64_t pitch;
};

// With `ahead`, also prefetches the cells that the outer side reaches so many steps later.
void gather(char* __restrict tile, const char* __restrict src, Side outer, Side inner,
            int64_t cellBytes, int64_t ahead) {
  const int64_t span = inner.offsets[inner.count - 1] + cellBytes;
  const bool prefetches = ahead > 0 && span <= inner.count * (cellBytes + kLine);
  withMove(cellBytes, [=](auto move) {
    for (int64_t i = 0; i < outer.count; i++) {
      for (int64_t byte = 0; prefetches && byte < span; byte += kLine) {
        prefetch(src, outer.offsets[i + ahead] + byte);
      }
      char* out = tile + i * outer.pitch;
      const char* in = src + outer.offsets[i];
#pragma GCC unroll 4
      for (int64_t j = 0; j < inner.count; j++) move(out + j * inner.pitch, in + inner.offsets[j]);
    }
  });
}

void scatter(char* __restrict dst, const char* __restrict tile, Side outer, Side inner,
             int64_t cellBytes) {
  withMove(cellBytes, [=](auto move) {
    for (int64_t i = 0; i < outer.count; i++) {
      char* out = dst + outer.offsets[i];
      const char* in = tile + i * outer.pitch;
#pragma GCC unroll 4
      for (int64_t j = 0; j < inner.count; j++) move(out + inner.offsets[j], in + j * inner.pitch);
    }
  });
}

// The compiler vectorises this for the steps that it knows as constants.
template <class T, class DstStride, class SrcStride>
ALWAYS_INLINE void moveStrided(char* __restrict dst, DstStride dstStride,
                               const char* __restrict src, SrcStride srcStride, int64_t count) {
  for (int64_t i = 0; i < count; i++) store(dst + i * dstStride, load<T>(src + i * srcStride));
}

template <class T>
ALWAYS_INLINE void moveAnyStride(char* dst, int64_t dstStride, const char* src, int64_t srcStride,
                                 int64_t count) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) store(dst + i * dstStride, load<T>(src + i * srcStride));
}

// Packs rows of `columns` elements that lie `stride` bytes apart.
void gatherStrided(char* tile, const char* src, Side rows, int64_t columns, int64_t stride,
                   int64_t width) {
  withConstant<1, 2, 4, 8, 16>(width, [=](auto size) {
    constexpr int kWidth = size;
    using T = Bits<kWidth>;
    const auto packRows = [=](auto constantStride) {
      for (int64_t i = 0; i < rows.count; i++) {
        moveStrided<T>(tile + i * rows.pitch, kWidth, src + rows.offsets[i], constantStride,
                       columns);
      }
    };
    if (withConstant<-kWidth, 0, kWidth, 2 * kWidth, 3 * kWidth, 4 * kWidth>(stride, packRows)) {
      return;
    }
    for (int64_t i = 0; i < rows.count; i++) {
      moveAnyStride<T>(tile + i * rows.pitch, kWidth, src + rows.offsets[i], stride, columns);
    }
  });
}

void scatterStrided(char* dst, const char* row, int64_t count, int64_t stride, int64_t width) {
  withConstant<1, 2, 4, 8, 16>(
      width, [=](auto size) { moveAnyStride<Bits<size>>(dst, stride, row, size, count); });
}

}  // namespace
}  // namespace ferry
