// Loops that pack a tile whose columns are each dense in the source.
#pragma once

#include "cells.h"

namespace ferry {
namespace {

// Every instruction set shuffles cheaply within 16 bytes, so a wider vector is several such lanes.
constexpr int kLaneBytes = 16;

// Alternates the elements of the low or high halves of each lane of `a` and `b`.
template <int Half, int LaneSize, class V, size_t... I>
ALWAYS_INLINE V zip(V a, V b, std::index_sequence<I...>) {
#define ZIP_INDEX \
  (I % 2 * sizeof...(I) + I / LaneSize * LaneSize + Half * LaneSize / 2 + I % LaneSize / 2)
#ifdef __clang__
  return __builtin_shufflevector(a, b, ZIP_INDEX...);
#else
  return __builtin_shuffle(a, b, V{ZIP_INDEX...});
#endif
#undef ZIP_INDEX
}

// Reads one vector down each of a lane's worth of columns, and writes one lane to each row.
// `Spacing` is the rows' pitch, or a list of their starts, which is a quarter slower.
template <int Width, int Bytes, class Spacing>
ALWAYS_INLINE void transposeBlock(char* tile, Spacing spacing, int64_t firstRow, const char* src,
                                  const int64_t* columns) {
  using V = Vector<Bits<Width>, Bytes>;
  constexpr int kSize = kLaneBytes / Width;
  constexpr std::make_index_sequence<Bytes / Width> kElements;
  V vectors[kSize];
#pragma GCC unroll 16
  for (int i = 0; i < kSize; i++) vectors[i] = load<V>(src + columns[i]);
#pragma GCC unroll 4
  for (int round = 1; round < kSize; round *= 2) {
    V zipped[kSize];
#pragma GCC unroll 8
    for (int i = 0; i < kSize / 2; i++) {
      zipped[2 * i] = zip<0, kSize>(vectors[i], vectors[i + kSize / 2], kElements);
      zipped[2 * i + 1] = zip<1, kSize>(vectors[i], vectors[i + kSize / 2], kElements);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSize; i++) vectors[i] = zipped[i];
  }
  constexpr bool kIsListed = std::is_pointer_v<Spacing>;
  if constexpr (!kIsListed) tile += firstRow * spacing;
#pragma GCC unroll 64
  for (int row = 0; row < Bytes / Width; row++) {
    const auto words = reinterpret_cast<Vector<uint64_t, Bytes>>(vectors[row % kSize]);
    const int lane = row / kSize;
    const Vector<uint64_t, kLaneBytes> cells{words[2 * lane], words[2 * lane + 1]};
    if constexpr (kIsListed) {
      store(tile + spacing[firstRow + row], cells);
    } else {
      store(tile, cells);
      tile += spacing;
    }
  }
}

// A block that would cross an edge moves back to end there, and writes some cells a second time.
// With fewer columns than a lane, each store spills into the next row, which is written after it.
template <int Width, int Bytes, class Spacing>
ALWAYS_INLINE void transposeRun(char* tile, Spacing spacing, const char* src, Side columns,
                                int64_t rows, int64_t ahead) {
  constexpr int64_t kColumnStep = kLaneBytes / Width;
  constexpr int64_t kRowStep = Bytes / Width;
  const int64_t lastColumn = max<int64_t>(columns.count - kColumnStep, 0);
  // A band of columns fills whole cache lines of the tile.
  for (int64_t band = 0; band < columns.count; band += kLine / Width) {
    const int64_t bandEnd = min(band + kLine / Width, columns.count);
    for (int64_t nextRow = 0; nextRow < rows; nextRow += kRowStep) {
      const int64_t row = min(nextRow, rows - kRowStep);
      const char* in = src + row * Width;
      const bool prefetches = ahead > 0 && nextRow * Width % kLine == 0;
      for (int64_t nextColumn = band; nextColumn < bandEnd; nextColumn += kColumnStep) {
        const int64_t column = min(nextColumn, lastColumn);
        const int64_t* offsets = columns.offsets + column;
        for (int i = 0; prefetches && i < kColumnStep; i++) prefetch(in, offsets[ahead + i]);
        transposeBlock<Width, Bytes>(tile + column * Width, spacing, row, in, offsets);
      }
    }
  }
}

template <int Width, int Bytes>
void transposeWith(char* tile, const char* src, Side columns, Side rows, int64_t run,
                   int64_t ahead) {
  if constexpr (Bytes > kLaneBytes) {
    if (run * Width < Bytes)
      return transposeWith<Width, Bytes / 2>(tile, src, columns, rows, run, ahead);
  }
  for (int64_t row = 0; row < rows.count; row += run) {
    const char* in = src + rows.offsets[row];
    if (rows.starts) {
      transposeRun<Width, Bytes>(tile, rows.starts + row, in, columns, run, ahead);
    } else {
      transposeRun<Width, Bytes>(tile + row * rows.pitch, rows.pitch, in, columns, run, ahead);
    }
  }
}

// The rows follow each other in the source in whole runs of `run`, which fill at least a lane.
// The columns' offsets run on past their count by at least `ahead`, but those cannot be read from.
void transpose(char* tile, const char* src, Side columns, Side rows, int64_t run, int64_t ahead) {
  int64_t padded[kLaneBytes];
  if (columns.count * columns.pitch < kLaneBytes) {
    for (int i = 0; i < kLaneBytes; i++) padded[i] = i < columns.count ? columns.offsets[i] : 0;
    columns.offsets = padded;
    ahead = 0;
  }
  withConstant<1, 2, 4, 8>(columns.pitch, [=](auto width) {
    transposeWith<width, kVectorBytes>(tile, src, columns, rows, run, ahead);
  });
}

// Calls `loop` with the width and the number of channels as constants, for the vectoriser.
template <class Loop>
ALWAYS_INLINE void withChannels(int64_t width, int64_t channels, Loop loop) {
  withConstant<1, 2, 4, 8>(width, [=](auto size) {
    withConstant<2, 3, 4>(channels, [=](auto count) { loop(size, count); });
  });
}

template <int Width, int Channels>
void interleaveWith(char* __restrict tile, const char* __restrict src, const int64_t* columns,
                    int64_t rows) {
  int64_t planes[Channels];
  for (int channel = 0; channel < Channels; channel++) planes[channel] = columns[channel];
  for (int64_t row = 0; row < rows; row++) {
    for (int channel = 0; channel < Channels; channel++) {
      store(tile + (row * Channels + channel) * Width,
            load<Bits<Width>>(src + planes[channel] + row * Width));
    }
  }
}

// For two to four columns.
void interleave(char* tile, const char* src, Side columns, int64_t rows) {
  withChannels(columns.pitch, columns.count, [=](auto width, auto channels) {
    interleaveWith<width, channels>(tile, src, columns.offsets, rows);
  });
}

template <int Width, int Channels>
void deinterleaveWith(char* __restrict first, char* __restrict second, char* __restrict third,
                      char* __restrict fourth, const char* __restrict src, int64_t columns) {
  using T = Bits<Width>;
  for (int64_t i = 0; i < columns; i++) {
    const char* pixel = src + i * Channels * Width;
    store(first + i * Width, load<T>(pixel));
    store(second + i * Width, load<T>(pixel + Width));
    if constexpr (Channels > 2) store(third + i * Width, load<T>(pixel + 2 * Width));
    if constexpr (Channels > 3) store(fourth + i * Width, load<T>(pixel + 3 * Width));
  }
}

// For two to four rows, of a tile that is dense in the source.
void deinterleave(char* tile, const char* src, Side columns, int64_t rows) {
  const int64_t pitch = columns.count * columns.pitch;
  withChannels(columns.pitch, rows, [=](auto width, auto channels) {
    deinterleaveWith<width, channels>(tile, tile + pitch, tile + 2 * pitch, tile + 3 * pitch, src,
                                      columns.count);
  });
}

}  // namespace
}  // namespace ferry
