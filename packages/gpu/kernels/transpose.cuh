// The parameters of a copy whose two sides are contiguous along different axes, which
// src/kernels/transpose.ts writes.
//
// The axes that are contiguous in the destination count as one, the columns, and those that are
// contiguous in the source as another, the rows. So a tile can be full whatever the axes' sizes. A
// block reads its tile, column by column, into an image in shared memory that has the destination's
// order, and writes that by aligned packs. Offsets count bytes in the image and elements elsewhere.
//
// Note [Whole sectors]
// Memory is slow to take a sector that two blocks each write part of. So in every row, the border
// between two tiles moves forward to the next sector, and a tile reads a few more columns for that.
#pragma once
#include "cast.cuh"
#include "divisor.cuh"

constexpr u32 kMaxColumns = 1024;
constexpr u32 kMaxAxes = 6;
constexpr u32 kMaxGridAxes = 8;

// Widened bytes need more room, or a tile would read too little.
template <class Op>
constexpr u32 kImageBytes = (Op::kSrcWidth == 1 && Op::kDstWidth > 1 ? 27 : 20) * 1024;

// Axes that count as one, innermost first, with their strides on the side where they do not merge.
struct MergedAxes {
  u32 size, firstOffset, rank;
  struct {
    Divisor size;
    i32 stride;
  } axes[kMaxAxes];

  INLINE u32 offsetOf(u32 index) const {
    u32 offset = firstOffset;
#pragma unroll 1
    for (u32 a = 0; a < rank; a++) offset += axes[a].size.peel(index) * axes[a].stride;
    return offset;
  }
};

// Deals out work that is arranged in lines: a thread keeps to one of the `slots` places in a line,
// and takes every `linesAtOnce`th line.
struct Deal {
  u32 slots, linesAtOnce;
  SmallDivisor bySlots;

  INLINE u32 firstLine(u32 thread) const { return bySlots.divide(thread); }
  INLINE u32 slot(u32 thread) const { return thread - firstLine(thread) * slots; }
};

struct TileStart {
  u32 dst, src, column, row;
};

struct Transpose {
  char* dst;
  const char* src;  // The lowest element.
  DTypes dtypes;
  u32 firstTileStart;
  MergedAxes columns, rows;

  u32 tileColumns, tileRows;
  u32 overlap;  // The further columns that a tile reads.
  u32 pitch, gap;
  Deal reading, writing;

  u32 gridRank;
  struct {
    Divisor tiles;
    TileStart step;
  } grid[kMaxGridAxes];
};

struct Tile : TileStart {
  u32 columns, rows;  // How many it reads.
};

// The neighbouring rows that one thread reads.
template <class Op>
constexpr u32 kRowsPerSlot = kPerWord<Op::kSrcWidth>;

// Where a row lies in the image. A gap after each slot's rows spreads the slots over the banks.
template <class Op>
INLINE u32 imageOffset(const Transpose& p, u32 row) {
  return row * p.pitch + row / kRowsPerSlot<Op> * p.gap;
}
