// One block's part of a tiled copy. tile.cuh explains the method.
#pragma once
#include "tile-load.cuh"
#include "tile-store.cuh"

// A full tile has four packs for each thread, and a few more if its runs are misaligned.
constexpr u32 kPacksInFlight = 5;

struct TileStart {
  u32 dst, src;
  u32 column;   // The index along the destination's contiguous axis.
  u32 watched;  // The index along the axis whose stride in the destination is `watchedStride`.
};

INLINE TileStart findTile(const Tile& p, i32 watchedStride = 0) {
  TileStart tile = {0, p.firstTileStart, 0, 0};
  u32 rest = blockIdx.x;
#pragma unroll 1
  for (u32 a = 0; a < p.gridRank; a++) {
    const i32 start = p.grid[a].peel(rest);
    tile.dst += start * p.grid[a].dstStride;
    tile.src += start * p.grid[a].srcStride;
    if (p.grid[a].dstStride == 1) tile.column += start;
    if (p.grid[a].dstStride == watchedStride) tile.watched += start;
  }
  return tile;
}

INLINE Offsets locateRow(const Tile& p, u32 row) {
  const i32 start = p.folded.peel(row);
  const Offsets at = locate(p, p.rowAxes, row);
  return {at.memory + start * p.folded.dstStride, at.image + start * p.folded.srcStride};
}

// `convert(pack, run, inRun)` casts a pack that starts `inRun` elements into one of the runs.
template <class Op, class Convert>
INLINE void copyTile(const Tile& p, const TileStart& start, Convert convert) {
  constexpr int kWidth = Op::kDstWidth;
  __shared__ Pack imagePacks[kImageBytes / kPackBytes];
  __shared__ Offsets rows[kThreads];

  const u32 lead = (u32(u64(p.src)) / Op::kSrcWidth + start.src) % Op::kCount;
  char* const image = reinterpret_cast<char*>(imagePacks) + lead % kPerDeposit<Op> * kWidth;
  if (start.src >= lead && start.src + p.tileLength <= p.srcLength) {
    fillImage<Op, kPacksInFlight, false>(p, start.src, image, convert);
  } else {
    fillImage<Op, 1, true>(p, start.src, image, convert);
  }
  if (threadIdx.x < p.rows) rows[threadIdx.x] = locateRow(p, threadIdx.x);
  __syncthreads();
  char* const dst = p.dst + u64(start.dst) * kWidth;
  storeTable<kWidth>(p, {dst, image + p.imageOrigin, rows, start.column});
}
