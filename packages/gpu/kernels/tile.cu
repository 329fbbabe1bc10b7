// Copies with any strides and alignment. tile.cuh explains the method.
#include "tile-load.cuh"
#include "tile-store.cuh"

// A full tile has four packs for each thread, and a few more if its runs are misaligned.
constexpr u32 kPacksInFlight = 5;

INLINE Offsets locateRow(const Tile& p, u32 row) {
  const i32 start = p.folded.peel(row);
  const Offsets at = locate(p, p.rowAxes, row);
  return {at.memory + start * p.folded.dstStride, at.image + start * p.folded.srcStride};
}

template <class Op>
INLINE void copyTile(const Tile& p) {
  constexpr int kWidth = Op::kDstWidth;
  __shared__ Pack imagePacks[kImageBytes / kPackBytes];
  __shared__ Offsets rows[kThreads];

  u32 dstStart = 0;
  u32 srcStart = p.firstTileStart;
  u32 firstColumn = 0;
  u32 tile = blockIdx.x;
#pragma unroll 1
  for (u32 a = 0; a < p.gridRank; a++) {
    const i32 start = p.grid[a].peel(tile);
    dstStart += start * p.grid[a].dstStride;
    srcStart += start * p.grid[a].srcStride;
    if (p.grid[a].dstStride == 1) firstColumn += start;
  }

  const u32 lead = (u32(u64(p.src)) / Op::kSrcWidth + srcStart) % Op::kCount;
  char* const image = reinterpret_cast<char*>(imagePacks) + lead % kPerDeposit<Op> * kWidth;
  if (srcStart >= lead && srcStart + p.tileLength <= p.srcLength) {
    fillImage<Op, kPacksInFlight, false>(p, srcStart, image);
  } else {
    fillImage<Op, 1, true>(p, srcStart, image);
  }
  if (threadIdx.x < p.rows) rows[threadIdx.x] = locateRow(p, threadIdx.x);
  __syncthreads();
  storeTable<kWidth>(p, {p.dst + u64(dstStart) * kWidth, image + p.imageOrigin, rows, firstColumn});
}

#define TILE_KEEP(width) \
  KERNEL(tile_keep_##width, Tile) { copyTile<Keep<width>>(p); }
#define TILE_CAST(dst, src) \
  KERNEL(tile_cast_##src##_to_##dst, Tile) { copyTile<Cast<dst, src>>(p); }
#define TILE_FUSED(name, To, From) \
  KERNEL(tile_##name, Tile) { copyTile<FixedCast<To, From>>(p); }

FOR_WIDTHS(TILE_KEEP)
FOR_CASTS(TILE_CAST)

// Tiles of narrow sources have few instructions to spare. FUSED in src/kernels/tile.ts lists these.
TILE_FUSED(uint8_to_float16, Float16, u8)
TILE_FUSED(uint8_to_bfloat16, BFloat16, u8)
TILE_FUSED(uint8_to_float32, float, u8)
TILE_FUSED(float16_to_float32, float, Float16)
TILE_FUSED(bfloat16_to_float32, float, BFloat16)
