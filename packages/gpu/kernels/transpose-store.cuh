// The second half of a transpose: from the image into the destination.
#pragma once
#include "transpose.cuh"

// What a tile writes of one row: whole sectors, and at the row's ends some elements around them.
struct alignas(kPackBytes) Span {
  u32 dst, image;  // Where the whole sectors start.
  u32 packs;
  u16 before, after;
};

// See Note [Whole sectors].
template <class Op>
INLINE Span findSpan(const Transpose& p, const Tile& tile, u32 row) {
  constexpr int kWidth = Op::kDstWidth;
  constexpr u32 kPerSector = kSectorBytes / kWidth;
  const u32 dst = tile.dst + tile.column + p.rows.offsetOf(tile.row + row);
  const u32 left = p.columns.size - tile.column;
  const u32 head = -(u32(u64(p.dst)) / kWidth + dst) % kPerSector;
  const u32 begin = least(head, left);
  const u32 length = least(head + p.tileColumns, left) - begin;
  const u32 packs = length / kPerSector * (kSectorBytes / kPackBytes);
  return {dst + begin, imageOffset<Op>(p, row) + begin * kWidth, packs,
          u16(tile.column == 0 ? begin : 0), u16(length % kPerSector)};
}

// Reads a pack that is aligned only to its elements, and may touch the word after it.
template <int Width>
INLINE Pack loadUnaligned(const char* image, u32 offset) {
  constexpr int kStep = Width < kWordBytes ? kWordBytes : Width;
  const char* const start = image + offset / kStep * kStep;
  Pack pack = {};
#pragma unroll
  for (int i = 0; i < kPackBytes / kStep; i++)
    insert<kStep>(pack, i, load<kStep>(start + i * kStep));
  if constexpr (Width < kWordBytes) {
    const u32 beyond = load<kWordBytes>(start + kPackBytes).words[0];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      pack.words[i] =
          __funnelshift_r(pack.words[i], i < 3 ? pack.words[i + 1] : beyond, offset * 8);
    }
  }
  return pack;
}

template <int Width>
INLINE void writeSectors(const Transpose& p, const Tile& tile, const Span* spans,
                         const char* image) {
  const u32 slot = p.writing.slot(threadIdx.x);
  if (p.writing.firstLine(threadIdx.x) >= p.writing.linesAtOnce) return;
  char* const dst = p.dst + slot * kPackBytes;
#pragma unroll 1
  for (u32 row = p.writing.firstLine(threadIdx.x); row < tile.rows; row += p.writing.linesAtOnce) {
    const Span span = spans[row];
    if (slot >= span.packs) continue;
    const Pack pack = loadUnaligned<Width>(image + slot * kPackBytes, span.image);
    store<kPackBytes>(dst + u64(span.dst) * Width, pack);
  }
}

// Each part of a sector goes in one access, as memory must fetch the rest to take it.
template <int Width, bool Before>
INLINE void writeEnds(const Transpose& p, const Tile& tile, const Span* spans, const char* image) {
  constexpr u32 kPerSector = kSectorBytes / Width;
  const u32 nth = threadIdx.x % kPerSector;
#pragma unroll 1
  for (u32 row = threadIdx.x / kPerSector; row < tile.rows; row += kThreads / kPerSector) {
    const Span span = spans[row];
    if (nth >= (Before ? span.before : span.after)) continue;
    const u32 at = Before ? ~nth : span.packs * (kPackBytes / Width) + nth;
    store<Width>(p.dst + u64(span.dst + at) * Width,
                 load<Width>(image + (span.image + at * Width)));
  }
}
