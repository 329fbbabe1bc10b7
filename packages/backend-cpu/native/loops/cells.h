// Loops that move cells, which are a few bytes each, between a tensor and a packed tile.
#pragma once

#include "simd.h"

namespace ferry {
namespace {

// Moves exactly `Bytes` bytes.
template <int Bytes>
struct ExactMove {
  static constexpr int64_t nbytes = Bytes;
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
  // For rows that are packed into their destination, and are not evenly spaced there.
  const int64_t* starts = nullptr;
};

// Columns that are moved together: their offsets stay in registers, and their lines in the cache.
constexpr int kBand = 8;
constexpr int kBandsAhead = 6;

template <bool IsListed, int Columns, class Visit>
ALWAYS_INLINE void visitBand(Side rows, Side columns, int64_t first, Visit visit) {
  int64_t offsets[Columns];
  for (int i = 0; i < Columns; i++) offsets[i] = columns.offsets[first + i];
  for (int64_t row = 0; row < rows.count; row++) {
    const int64_t rowOffset = rows.offsets[row];
    const int64_t packed = (IsListed ? rows.starts[row] : row * rows.pitch) + first * columns.pitch;
#pragma GCC unroll 8
    for (int i = 0; i < Columns; i++) visit(rowOffset + offsets[i], packed + i * columns.pitch);
  }
}

// Calls `visit` with each cell's offsets in the tensor and in the tile.
template <bool IsListed, class Visit, class BeforeBand>
ALWAYS_INLINE void visitCells(Side rows, Side columns, Visit visit, BeforeBand beforeBand) {
  int64_t first = 0;
  for (; first + kBand <= columns.count; first += kBand) {
    beforeBand(first);
    visitBand<IsListed, kBand>(rows, columns, first, visit);
  }
  for (int64_t count; (count = min<int64_t>(columns.count - first, 4)) > 0; first += count) {
    withConstant<1, 2, 3, 4>(
        count, [&](auto size) { visitBand<IsListed, size>(rows, columns, first, visit); });
  }
}

// The columns' offsets run on past their count by `kBandsAhead` bands and one more.
template <bool IsListed>
void gatherWith(char* __restrict tile, const char* __restrict src, Side rows, Side columns,
                bool distant) {
  const int64_t height = rows.offsets[rows.count - 1] + columns.pitch;
  const bool areColumnsCompact = height >= kLine && height <= rows.count * (columns.pitch + kLine);
  const auto prefetchNextBand = [=](int64_t first) {
    for (int i = 0; areColumnsCompact && i < kBand; i++) {
      prefetchRange(src, columns.offsets[first + kBand + i], height);
    }
    for (int i = 0; distant && height < kLine && i < kBand; i++) {
      prefetch(src, columns.offsets[first + kBandsAhead * kBand + i]);
    }
  };
  withMove(columns.pitch, [=](auto move) {
    const auto visit = [=](int64_t offset, int64_t packed) { move(tile + packed, src + offset); };
    visitCells<IsListed>(rows, Side{columns.offsets, columns.count, move.nbytes}, visit,
                         prefetchNextBand);
  });
}

void gather(char* tile, const char* src, Side rows, Side columns, bool distant) {
  (rows.starts ? gatherWith<true> : gatherWith<false>)(tile, src, rows, columns, distant);
}

void scatter(char* __restrict dst, const char* __restrict tile, Side rows, Side columns) {
  withMove(columns.pitch, [=](auto move) {
    const auto visit = [=](int64_t offset, int64_t packed) { move(dst + offset, tile + packed); };
    visitCells<false>(rows, Side{columns.offsets, columns.count, move.nbytes}, visit,
                      [](int64_t) {});
  });
}

// The offsets of one axis of a tile, in both tensors.
struct Paired {
  const int64_t* dst;
  const int64_t* src;
  int64_t count;
};

// A gather and a scatter in one, for cells that need no conversion on the way.
template <bool FetchesAhead>
void moveCellsWith(char* __restrict dst, const char* __restrict src, Paired rows, Paired columns,
                   int64_t cellBytes) {
  withMove(cellBytes, [=](auto move) {
    for (int64_t row = 0; row < rows.count; row++) {
      char* out = dst + rows.dst[row];
      const char* in = src + rows.src[row];
#pragma GCC unroll 4
      for (int64_t i = 0; i < columns.count; i++) {
        if (FetchesAhead) prefetch(out, columns.dst[i] + kAheadBytes);
        if (FetchesAhead) prefetch(in, columns.src[i] + kAheadBytes);
        move(out + columns.dst[i], in + columns.src[i]);
      }
    }
  });
}

void moveCells(char* dst, const char* src, Paired rows, Paired columns, int64_t cellBytes,
               bool distant) {
  // Narrower cells would ask for each line many times over.
  const bool fetchesAhead = distant && cellBytes >= 4;
  (fetchesAhead ? moveCellsWith<true> : moveCellsWith<false>)(dst, src, rows, columns, cellBytes);
}

}  // namespace
}  // namespace ferry
