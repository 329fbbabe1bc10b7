// The parameters of a tiled copy, which src/kernels/tile.ts writes.
//
// A block copies one box of the index space, its tile, by way of an image in shared memory. The
// image is the tile's part of the source, cast, with the long gaps taken out: so it is filled in
// the source's order and emptied in the destination's, and both sides use whole cache lines.
//
// Note [Whole tiles]
// The last tile along an axis is moved back until it fits, and overlaps its neighbour. Some
// elements are then written twice with one value, but all tiles have one shape and no bounds.
#pragma once
#include "cast.cuh"
#include "divisor.cuh"

#ifndef IMAGE_BYTES
#define IMAGE_BYTES (20 * 1024)
#endif
constexpr u32 kImageBytes = IMAGE_BYTES;
constexpr u32 kMaxGridAxes = 10;
constexpr u32 kMaxTileAxes = 20;

// An axis cut into pieces of one length. See Note [Whole tiles].
struct CutAxis {
  i64 dstStride, srcStride;
  Divisor pieces;
  u32 length, lastStart;

  // Where the piece named by the lowest digit of `index` starts.
  INLINE u32 peel(u32& index) const {
    const u32 start = pieces.peel(index) * length;
    return start < lastStart ? start : lastStart;
  }
};

// An axis within a tile, with its strides in device memory and in the image.
struct TileAxis {
  i64 memoryStride;
  i32 imageStride;
  Divisor size;
};

// Some neighbouring entries of `Tile::axes`, innermost first.
struct AxisRange {
  u32 begin, end;
};

enum class StoreMode : u32 {
  kElements,  // Any columns.
  kWords,     // Contiguous columns, in rows of whole aligned words.
  kRagged,    // Contiguous columns, in rows that start and end anywhere.
};

struct Tile {
  char* dst;
  const char* src;  // The lowest element.
  DTypes dtypes;

  // The source side counts elements. It is read as runs, each covered by aligned packs.
  i64 srcLength;
  i64 firstTileStart;
  u32 runLength;
  u32 packs;
  Divisor packsPerRun;
  AxisRange runAxes;

  // The destination side's strides count bytes. A thread keeps to one slot of the columns, an
  // element or a word, and walks down the rows, of which there are at most `kThreads`.
  StoreMode mode;
  u32 alignMask;
  u32 imageOrigin;
  u32 columns, rows;
  u32 rowsAtOnce;
  Divisor slots;
  AxisRange columnAxes, rowAxes;
  u32 gridRank;
  CutAxis folded;  // An axis too long for the columns goes on in the rows. Its source is the image.

  CutAxis grid[kMaxGridAxes];
  TileAxis axes[kMaxTileAxes];
};
