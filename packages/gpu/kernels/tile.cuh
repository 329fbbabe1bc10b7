// The parameters of a tiled copy, which src/kernels/tile-launch.ts writes.
//
// A block copies one box of the index space, its tile, by way of an image in shared memory. The
// image is the tile's part of the source, cast, with the long gaps taken out: so it is filled in
// the source's order and emptied in the destination's, and both sides use whole cache lines.
// Offsets count bytes in the image and elements everywhere else.
//
// Note [Whole tiles]
// The last tile along an axis is moved back until it fits, and overlaps its neighbour. Some
// elements are then written twice with one value, but all tiles have one shape and no bounds.
#pragma once
#include "cast.cuh"
#include "divisor.cuh"

constexpr u32 kImageBytes = 20 * 1024;
constexpr u32 kMaxGridAxes = 12;
constexpr u32 kMaxTileAxes = 22;

// An axis cut into pieces of one length. See Note [Whole tiles].
struct CutAxis {
  Divisor pieces;
  u32 length, lastStart;
  i32 dstStride, srcStride;

  // Where the piece named by the lowest digit of `index` starts.
  INLINE i32 peel(u32& index) const {
    const u32 start = pieces.peel(index) * length;
    return start < lastStart ? start : lastStart;
  }
};

// An axis within a tile. It steps once every `period` indices, and as the axes inside it then start
// again, it moves the offsets by its stride less their length. That saves taking remainders.
struct TileAxis {
  SmallDivisor period;
  u32 memoryJump, imageJump;
};

// Some neighbouring entries of `Tile::axes`, innermost first.
struct AxisRange {
  u32 begin, end;
};

enum class StoreMode : u32 {
  kElements,  // Any columns.
  kWords,     // Contiguous columns of narrow elements, in rows of whole aligned words.
  kRagged,    // The same, in rows that start and end anywhere.
};

// Memory must fetch a sector to take part of it, and is quicker if asked beforehand.
enum class Prefetch : u32 { kNothing, kRowEnds, kElements };

struct Tile {
  char* dst;
  const char* src;  // The lowest element.
  DTypes dtypes;

  // The source is read as runs, each covered by aligned packs.
  u32 srcLength, firstTileStart;
  u32 tileLength;  // From a tile's lowest element to the furthest that its last pack can end.
  u32 runLength, packs, packsPerRun;
  SmallDivisor byPacksPerRun;
  AxisRange runAxes;

  // The destination is a table. A thread keeps to one slot of the columns, an element or a word,
  // and walks down the rows, of which there are at most `kThreads`.
  StoreMode mode;
  u32 imageOrigin;
  Prefetch prefetch;
  u32 lastColumn;  // Its offset from the first.
  u32 columns, rows, rowsAtOnce, slots;
  SmallDivisor bySlots;
  AxisRange columnAxes, rowAxes;
  CutAxis folded;  // An axis too long for the columns goes on in the rows. Its source is the image.

  u32 gridRank;
  CutAxis grid[kMaxGridAxes];
  TileAxis axes[kMaxTileAxes];
};

// Unsigned so that sums may wrap on the way. An offset in the image can be negative.
struct alignas(8) Offsets {
  u32 memory, image;
};

// Adds the offsets of several indices at once, so that each axis is fetched once.
template <u32 Count>
INLINE void locate(const Tile& p, AxisRange range, const u32 (&indices)[Count],
                   Offsets (&at)[Count]) {
#pragma unroll 1
  for (u32 a = range.begin; a < range.end; a++) {
    const TileAxis& axis = p.axes[a];
#pragma unroll
    for (u32 i = 0; i < Count; i++) {
      const u32 steps = axis.period.divide(indices[i]);
      at[i].memory += steps * axis.memoryJump;
      at[i].image += steps * axis.imageJump;
    }
  }
}

INLINE Offsets locate(const Tile& p, AxisRange range, u32 index) {
  const u32 indices[] = {index};
  Offsets at[1] = {};
  locate(p, range, indices, at);
  return at[0];
}
