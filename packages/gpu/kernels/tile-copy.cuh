// One block's part of a tiled copy. tile.cuh explains the method.
#pragma once
#include "tile-load.cuh"
#include "tile-store.cuh"

// A full tile has four packs for each thread, and a few more if its runs are misaligned.
constexpr u32 kPacksInFlight = 5;

struct TileStart {
  u32 dst, src;
  u32 watched;  // The index along the axis whose stride in the destination is `watchedStride`.
};

INLINE TileStart findTile(const Tile& p, i32 watchedStride = 0) {
  TileStart tile = {0, p.firstTileStart, 0};
  u32 rest = blockIdx.x;
#pragma unroll 1
  for (u32 a = 0; a < p.gridRank; a++) {
    const i32 start = p.grid[a].peel(rest);
    tile.dst += start * p.grid[a].dstStride;
    tile.src += start * p.grid[a].srcStride;
    if (p.grid[a].dstStride == watchedStride) tile.watched += start;
  }
  return tile;
}

INLINE Offsets locateRow(const Tile& p, u32 row) {
  const i32 start = p.folded.peel(row);
  const Offsets at = locate(p, p.rowAxes, row);
  return {at.memory + start * p.folded.dstStride, at.image + start * p.folded.srcStride};
}

template <int Width>
INLINE void prefetchEnds(const char* first, u32 lastColumn) {
  const char* const last = first + u64(lastColumn) * Width;
  if (u64(first) % kSectorBytes != 0) prefetch(first);
  if (u64(last + Width) % kSectorBytes != 0) prefetch(last);
}

// `convert(pack, run, inRun)` casts a pack that starts `inRun` elements into one of the runs.
template <class Op, class Convert>
INLINE void copyTile(const Tile& p, const TileStart& start, Convert convert) {
  constexpr int kWidth = Op::kDstWidth;
  // There is a spare pack at each end.
  __shared__ Pack imagePacks[kImageBytes / kPackBytes + 2];
  __shared__ Offsets rows[kThreads];

  char* const dst = p.dst + u64(start.dst) * kWidth;
  if (threadIdx.x < p.rows) {
    const Offsets row = rows[threadIdx.x] = locateRow(p, threadIdx.x);
    if (p.prefetch == Prefetch::kRowEnds)
      prefetchEnds<kWidth>(dst + u64(row.memory) * kWidth, p.lastColumn);
  }

  const u32 lead = (u32(u64(p.src)) / Op::kSrcWidth + start.src) % Op::kCount;
  char* const packsStart = sharedBytes(imagePacks);
  char* const image = packsStart + lead * kWidth;
  if (start.src < lead || start.src + p.tileLength > p.srcLength) {
    fillImage<Op, 1, true>(p, start.src, image, convert);
  } else if (p.packs == p.packsPerRun) {
    fillFromOneRun<Op, kPacksInFlight>(p, start.src, lead, packsStart, convert);
  } else {
    fillImage<Op, kPacksInFlight, false>(p, start.src, image, convert);
  }
  __syncthreads();
  storeTable<kWidth>(p, {dst, image + p.imageOrigin, rows});
}
