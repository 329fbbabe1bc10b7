// The first half of a transpose: from the source into the image. A line is as many columns as make
// a pack, and `starts` has where each of the tile's columns starts in the source.
#pragma once
#include "transpose.cuh"

constexpr u32 kMaxLinesInFlight = 5;

template <u32 Count>
struct alignas(Count < 4 ? Count * sizeof(u32) : kPackBytes) Line {
  u32 starts[Count];

  static INLINE Line at(const u32* starts) { return *reinterpret_cast<const Line*>(starts); }
};

// Elements of a word or more are read singly, which needs no alignment.
template <class Op>
INLINE void readElements(const Transpose& p, const Tile& tile, const u32* starts, char* image) {
  constexpr int kWidth = Op::kSrcWidth;
  constexpr u32 kCount = Op::kCount;
  const u32 step = p.reading.linesAtOnce * kCount;
  const u32 firstColumn = p.reading.firstLine(threadIdx.x) * kCount;
  const u32 row = p.reading.slot(threadIdx.x);
  if (firstColumn >= step || row >= tile.rows) return;
  const char* const src = p.src + u64(tile.src + tile.row + row) * kWidth;

#pragma unroll 1
  for (u32 first = firstColumn; first < tile.columns; first += kMaxLinesInFlight * step) {
    Pack elements[kMaxLinesInFlight][kCount];
#pragma unroll
    for (u32 i = 0; i < kMaxLinesInFlight; i++) {
      if (first + i * step >= tile.columns) break;
      const auto line = Line<kCount>::at(starts + first + i * step);
#pragma unroll
      for (u32 c = 0; c < kCount; c++)
        elements[i][c] = load<kWidth>(src + u64(line.starts[c]) * kWidth);
    }
#pragma unroll
    for (u32 i = 0; i < kMaxLinesInFlight; i++) {
      if (first + i * step >= tile.columns) break;
      Pack pack = {};
#pragma unroll
      for (u32 c = 0; c < kCount; c++) insert<kWidth>(pack, c, elements[i][c]);
      char* const target = image + imageOffset<Op>(p, row) + (first + i * step) * Op::kDstWidth;
      store<kCount * Op::kDstWidth>(target, Op::apply(pack, p.dtypes));
    }
  }
}

// Packs the `nth` element of each word.
template <int Width, u32 Count>
INLINE Pack across(const u32 (&words)[Count], u32 nth) {
  const auto word = [&](u32 i) { return i < Count ? words[i] : 0; };
  const auto halves = [](u32 a, u32 b, bool high) {
    return __byte_perm(a, b, high ? 0x7632 : 0x5410);
  };
  const auto zipBytes = [&](u32 i) {
    return __byte_perm(word(i), word(i + 1), nth < 2 ? 0x5140 : 0x7362);
  };
  Pack pack = {};
#pragma unroll
  for (u32 i = 0; i < Count; i += kPerWord<Width>) {
    pack.words[i / kPerWord<Width>] = Width == 1 ? halves(zipBytes(i), zipBytes(i + 2), nth % 2)
                                                 : halves(word(i), word(i + 1), nth);
  }
  return pack;
}

// Narrower elements are read by the aligned word, and a thread's rows may end in the next thread's.
// So each line has one slot more, and the last of every `kLanes` threads only repeats the next.
// Every thread takes part, if need be with the last row or line again.
template <class Op>
INLINE void readWords(const Transpose& p, const Tile& tile, const u32* starts, char* image) {
  constexpr int kWidth = Op::kSrcWidth;
  constexpr u32 kCount = Op::kCount;
  constexpr u32 kRows = kRowsPerSlot<Op>;
  constexpr u32 kLinesInFlight = 16 / kCount < kMaxLinesInFlight ? 16 / kCount : kMaxLinesInFlight;
  const u32 thread = threadIdx.x - threadIdx.x / kLanes;
  const u32 step = p.reading.linesAtOnce * kCount;
  const u32 firstColumn = p.reading.firstLine(thread) * kCount;
  const u32 row = p.reading.slot(thread) * kRows;
  const bool busy = firstColumn < step && row < tile.rows && threadIdx.x % kLanes != kLanes - 1;
  const u32 phase = u32(u64(p.src)) % kWordBytes / kWidth;
  const char* const src = p.src - phase * kWidth;
  const u32 offset = phase + tile.src + tile.row + least(row, tile.rows - 1);
  const u32 lastLine = (tile.columns - 1) / kCount * kCount;
  const auto lineAt = [&](u32 column) {
    return Line<kCount>::at(starts + least(column, lastLine));
  };

#pragma unroll 1
  for (u32 done = 0; done < tile.columns; done += kLinesInFlight * step) {
    u32 words[kLinesInFlight][kCount];
#pragma unroll
    for (u32 i = 0; i < kLinesInFlight; i++) {
      if (done + i * step >= tile.columns) break;
      const auto line = lineAt(done + i * step + firstColumn);
#pragma unroll
      for (u32 c = 0; c < kCount; c++) {
        words[i][c] =
            load<kWordBytes>(src + u64((offset + line.starts[c]) / kRows) * kWordBytes).words[0];
      }
    }
    // Makes the compiler fetch the lines again, rather than hold them in registers.
    asm volatile("" : : : "memory");
#pragma unroll
    for (u32 i = 0; i < kLinesInFlight; i++) {
      if (done + i * step >= tile.columns) break;
      const u32 column = done + i * step + firstColumn;
      const auto line = lineAt(column);
#pragma unroll
      for (u32 c = 0; c < kCount; c++) {
        const u32 shift = (offset + line.starts[c]) * kWidth * 8;
        words[i][c] = __funnelshift_r(words[i][c], fromNextLane(words[i][c]), shift);
      }
      if (!busy || column >= tile.columns) continue;
      char* const target = image + imageOffset<Op>(p, row) + column * Op::kDstWidth;
#pragma unroll
      for (u32 r = 0; r < kRows; r++) {
        const Pack cast = Op::apply(across<kWidth>(words[i], r), p.dtypes);
        store<kCount * Op::kDstWidth>(target + r * p.pitch, cast);
      }
    }
  }
}
