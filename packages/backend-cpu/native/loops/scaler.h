// Applies a copy's scales and biases to float32 numbers, in the order of a packed tile.
#pragma once

#include "../copy.h"
#include "simd.h"

namespace ferry {
namespace {

ALWAYS_INLINE void scaleNumber(char* dst, const char* src, int64_t i, const Pair& pair) {
  const float number = load<float>(src + i * sizeof(float));
  store(dst + i * sizeof(float), __builtin_fmaf(number, pair.scale, pair.bias));
}

template <class PairAt>
ALWAYS_INLINE void scaleRange(char* __restrict dst, const char* __restrict src, int64_t first,
                              int64_t count, PairAt pairAt) {
#pragma GCC unroll 1
  for (int64_t i = 0; i < count; i++) scaleNumber(dst, src, first + i, pairAt(first + i));
}

// `dst` is apart from `src`, so that a number may be scaled twice.
template <class PairAt>
ALWAYS_INLINE void scaleNumbers(char* dst, const char* src, int64_t count, PairAt pairAt) {
  constexpr int64_t kCount = kVectorBytes / sizeof(float);
  if (count < kCount) return scaleRange(dst, src, 0, count % kCount, pairAt);
  inBlocks<kCount, sizeof(float)>(
      dst, count, [=](int64_t first) { scaleRange(dst, src, first, kCount, pairAt); });
}

// Pairs that come round this soon are spelled out, a pair for each number, to make long loops.
constexpr int64_t kLongestPattern = 1024;
constexpr int64_t kLongRepeat = 64;

class Scaler {
 public:
  ALWAYS_INLINE Scaler(const Scaling& scaling, Pair* pattern)
      : scaling_(scaling), pattern_(pattern) {}

  // A tile starts at these steps of the three axes. `column` and `rowLength` count elements.
  void startTile(int64_t column, int64_t row, int64_t outer, int64_t rowLength) {
    if (scaling_.along == Along::kOuter) {
      pairs_ = scaling_.pairs + outer / scaling_.repeat % scaling_.count;
      return;
    }
    const bool alongRows = scaling_.along == Along::kRows;
    usePairs(alongRows ? scaling_.repeat * rowLength : scaling_.repeat);
    tileStart_ = alongRows ? row * rowLength : column;
    // Unless the pairs come round with each row, the next row must start them again.
    const bool restarts = !alongRows && rowLength % (scaling_.repeat * scaling_.count) != 0;
    rowLength_ = restarts ? rowLength : INT64_MAX;
    seekTileStart();
  }

  // Takes the tile's next numbers.
  void apply(char* dst, const char* src, int64_t count) {
    while (count > 0) {
      const int64_t untilWrap = leftOfRepeat_ + (count_ - 1 - index_) * repeat_;
      const int64_t run = min(min(count, untilWrap), leftOfRow_);
      if (repeat_ == 1) {
        scaleNumbers(dst, src, run, [pairs = pairs_ + index_](int64_t i) { return pairs[i]; });
        index_ += run;
      } else {
        applyRepeats(dst, src, run);
      }
      if (index_ == count_) index_ = 0;
      if ((leftOfRow_ -= run) == 0) seekTileStart();
      dst += run * sizeof(float);
      src += run * sizeof(float);
      count -= run;
    }
  }

 private:
  ALWAYS_INLINE void applyRepeats(char* dst, const char* src, int64_t count) {
    const int64_t repeat = repeat_;
    const Pair* pair = pairs_ + index_;
    int64_t left = leftOfRepeat_;
    for (int64_t done = 0, run; done < count; done += run) {
      run = min(left, count - done);
      scaleNumbers(dst + done * sizeof(float), src + done * sizeof(float), run,
                   [alike = *pair](int64_t) { return alike; });
      if ((left -= run) > 0) break;
      left = repeat;
      pair++;
    }
    leftOfRepeat_ = left;
    index_ = pair - pairs_;
  }

  void usePairs(int64_t repeat) {
    if (repeat == givenRepeat_) return;
    givenRepeat_ = repeat_ = repeat;
    pairs_ = scaling_.pairs;
    count_ = scaling_.count;
    if (repeat >= kLongRepeat || repeat * count_ > kLongestPattern) return;
    // Whole vectors, where those fit, so that no loop ends on single numbers.
    int64_t length = repeat * count_;
    while (length < kLongestPattern / 4 || (length % 16 != 0 && 2 * length <= kLongestPattern)) {
      length *= 2;
    }
    for (int64_t at = 0, index = 0; at < length; index = index + 1 == count_ ? 0 : index + 1) {
      for (const int64_t end = at + repeat; at < end; at++) pattern_[at] = pairs_[index];
    }
    pairs_ = pattern_;
    count_ = length;
    repeat_ = 1;
  }

  void seekTileStart() {
    index_ = tileStart_ / repeat_ % count_;
    leftOfRepeat_ = repeat_ - tileStart_ % repeat_;
    leftOfRow_ = rowLength_;
  }

  const Scaling& scaling_;
  Pair* const pattern_;
  int64_t givenRepeat_ = 0;
  // The numbers take `count_` pairs in turn, `repeat_` numbers to each. To begin with, all take
  // one.
  const Pair* pairs_ = nullptr;
  int64_t count_ = 1;
  int64_t repeat_ = INT64_MAX;
  int64_t tileStart_ = 0;
  int64_t rowLength_ = INT64_MAX;
  int64_t index_ = 0;
  int64_t leftOfRepeat_ = INT64_MAX;
  int64_t leftOfRow_ = INT64_MAX;
};

}  // namespace
}  // namespace ferry
