// Loops that move rows of evenly spaced elements.
#pragma once

#include "simd.h"

namespace ferry {
namespace {

// Where one side's rows start: at `offsets`, or else `pitch` apart. Elements are `stride` apart.
struct Rows {
  const int64_t* offsets;
  int64_t pitch;
  int64_t stride;
  // They are not in the cache.
  bool distant = false;

  ALWAYS_INLINE int64_t at(int64_t row) const { return offsets ? offsets[row] : row * pitch; }
};

template <class T>
ALWAYS_INLINE void moveAnyStride(char* dst, int64_t dstStride, const char* src, int64_t srcStride,
                                 int64_t count, int64_t ahead) {
  constexpr int kStep = 4;
  for (; count >= kStep; count -= kStep, dst += kStep * dstStride, src += kStep * srcStride) {
#pragma GCC unroll 4
    for (int i = 0; ahead != 0 && i < kStep; i++) prefetch(src, ahead + i * srcStride);
#pragma GCC unroll 4
    for (int i = 0; i < kStep; i++) store(dst + i * dstStride, load<T>(src + i * srcStride));
  }
#pragma GCC unroll 1
  for (int64_t i = 0; i < count; i++) store(dst + i * dstStride, load<T>(src + i * srcStride));
}

// The compiler vectorises this, since it knows the step.
template <class T, int Step>
ALWAYS_INLINE void packSteps(char* __restrict dst, const char* __restrict src, int64_t count) {
  constexpr int64_t kWidth = sizeof(T);
#pragma GCC unroll 1
  for (int64_t i = 0; i < count; i++) store(dst + i * kWidth, load<T>(src + i * Step * kWidth));
}

// Ends on a vector that overlaps the one before it, where the compiler would finish one by one.
template <class T, int Step, int Bytes = kVectorBytes>
ALWAYS_INLINE void packRow(char* dst, const char* src, int64_t count) {
  constexpr int64_t kWidth = sizeof(T);
  constexpr int64_t kCount = Bytes / kWidth;
  if constexpr (Step > 1 || Bytes < 16) {
    packSteps<T, Step>(dst, src, count);
  } else if (count < kCount) {
    packRow<T, Step, Bytes / 2>(dst, src, count);
  } else {
    inBlocks<kCount, kWidth>(dst, count, [=](int64_t i) {
      packSteps<T, Step>(dst + i * kWidth, src + i * Step * kWidth, kCount);
    });
  }
}

#ifdef __AVX512VBMI__
// Moves all the elements that lie within two vectors of the source and one of the destination.
// Its masks keep it from touching any byte beyond them, or writing any between them.
class Shuffle {
 public:
  // Returns false if too few fit to be worth it.
  bool prepare(int64_t width, int64_t dstStride, int64_t srcStride, int64_t count) {
    constexpr int64_t kFewest = 4;
    const int64_t distance = max(srcStride, -srcStride);
    if (dstStride > kLine / kFewest || distance > 2 * kLine / kFewest) return false;
    if (dstStride == dstStride_ && srcStride == srcStride_ && count == count_) return true;
    dstStride_ = dstStride;
    srcStride_ = srcStride;
    count_ = count;
    step_ = min(count, (kLine - width) / dstStride + 1);
    if (distance > 0) step_ = min(step_, (2 * kLine - width) / distance + 1);
    lowest_ = min<int64_t>((step_ - 1) * srcStride, 0);
    writes_ = 0;
    for (int64_t i = 0; i < step_; i++) {
      for (int64_t byte = 0; byte < width; byte++) {
        sources_[i * dstStride + byte] = i * srcStride - lowest_ + byte;
      }
      writes_ |= lowBits(width) << i * dstStride;
    }
    const int64_t span = (step_ - 1) * distance + width;
    // Even a load with an empty mask fetches its line.
    second_ = span > kLine ? kLine : 0;
    reads_[0] = lowBits(min(span, kLine));
    reads_[1] = lowBits(max<int64_t>(span - kLine, 0));
    return true;
  }

  ALWAYS_INLINE auto mover(int64_t ahead) const {
    return [*this, ahead, sources = load<__m512i>(sources_)](char* dst, const char* src) {
      const auto moveFrom = [&](int64_t i) {
        const char* in = src + i * srcStride_ + lowest_;
        const __m512i low = _mm512_maskz_loadu_epi8(reads_[0], in);
        const __m512i high = _mm512_maskz_loadu_epi8(reads_[1], in + second_);
        const __m512i moved = _mm512_permutex2var_epi8(low, sources, high);
        _mm512_mask_storeu_epi8(dst + i * dstStride_, writes_, moved);
      };
      for (int64_t i = 0; i < count_ - step_; i += step_) {
        if (ahead > 0) {
          prefetchRange(src, (i + ahead) * srcStride_, 2 * kLine);
          prefetch(dst, (i + ahead) * dstStride_);
        }
        moveFrom(i);
      }
      moveFrom(count_ - step_);
    };
  }

 private:
  static uint64_t lowBits(int64_t count) { return count == 64 ? ~0ULL : (1ULL << count) - 1; }

  int64_t dstStride_ = 0;
  int64_t srcStride_ = 0;
  int64_t count_ = 0;
  int64_t step_;
  int64_t lowest_;
  int64_t second_;
  uint64_t reads_[2];
  uint64_t writes_;
  uint8_t sources_[kLine] = {};
};
#else
class Shuffle {};
#endif

// Calls `move` with each row's destination and source. Processors do not foresee the jump from one
// short row to the next, so those are fetched ahead.
template <class Move>
ALWAYS_INLINE void forEachRow(char* dst, Rows to, const char* src, Rows from, int64_t rows,
                              int64_t count, Move move) {
  constexpr int64_t kShortRowBytes = 1024;
  const int64_t reach = (count - 1) * from.stride;
  const int64_t span = max(reach, -reach) + kLine;
  const bool fetches = from.distant && span <= kShortRowBytes;
  const int64_t ahead = fetches ? kAheadBytes / span : rows;
  for (int64_t row = 0; row < rows; row++) {
    if (row + ahead < rows)
      prefetchRange(src, from.offsets[row + ahead] + min<int64_t>(reach, 0), span);
    move(dst + to.at(row), src + from.at(row));
  }
}

// `shuffle` keeps what can be reused by the next call with the same width.
void moveRows(char* dst, Rows to, const char* src, Rows from, int64_t rows, int64_t count,
              int64_t width, [[maybe_unused]] Shuffle& shuffle) {
  // In elements, along a row that is long enough for it.
  const int64_t spacing = min(max(max(from.stride, -from.stride), to.stride), kLine);
  const bool fetches = (from.distant || to.distant) && count * spacing >= 2 * kAheadBytes;
  const int64_t ahead = fetches ? kAheadBytes / spacing : 0;
  const auto eachRow = [=](auto move) { forEachRow(dst, to, src, from, rows, count, move); };
  withConstant<1, 2, 4, 8, 16>(width, [&](auto size) {
    using T = Bits<size>;
    const auto packWith = [=](auto step) {
      eachRow([=](char* out, const char* in) { packRow<T, step>(out, in, count); });
    };
    const bool packs = to.stride == size;
    if (packs && withConstant<-1, 0>(from.stride / size, packWith)) return;
#ifdef __AVX512VBMI__
    if (shuffle.prepare(size, to.stride, from.stride, count)) return eachRow(shuffle.mover(ahead));
#else
    if (packs && withConstant<2, 3, 4>(from.stride / size, packWith)) return;
#endif
    eachRow([=](char* out, const char* in) {
      moveAnyStride<T>(out, to.stride, in, from.stride, count, ahead * from.stride);
    });
  });
}

}  // namespace
}  // namespace ferry
