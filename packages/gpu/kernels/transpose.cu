// Copies whose two sides are contiguous along different axes. transpose.cuh explains the method.
#include "transpose-load.cuh"
#include "transpose-store.cuh"

INLINE TileStart findTile(const Transpose& p) {
  TileStart tile = {0, p.firstTileStart, 0, 0};
  u32 rest = blockIdx.x;
#pragma unroll 1
  for (u32 a = 0; a < p.gridRank; a++) {
    const u32 index = p.grid[a].tiles.peel(rest);
    tile.dst += index * p.grid[a].step.dst;
    tile.src += index * p.grid[a].step.src;
    tile.column += index * p.grid[a].step.column;
    tile.row += index * p.grid[a].step.row;
  }
  return tile;
}

template <class Op>
INLINE void transpose(const Transpose& p) {
  constexpr int kWidth = Op::kDstWidth;
  __shared__ Pack imagePacks[kImageBytes<Op> / kPackBytes];
  __shared__ Pack startPacks[kMaxColumns * sizeof(u32) / kPackBytes];
  __shared__ Span spans[kThreads];
  char* const image = sharedBytes(imagePacks);
  u32* const starts = reinterpret_cast<u32*>(sharedBytes(startPacks));

  Tile tile = {findTile(p), 0, 0};
  if (tile.column >= p.columns.size) return;
  tile.rows = least(p.tileRows, p.rows.size - tile.row);
  tile.columns = least(p.tileColumns + p.overlap, p.columns.size - tile.column);

  // The last column is repeated to fill its line.
  const u32 filled = (tile.columns + Op::kCount - 1) / Op::kCount * Op::kCount;
#pragma unroll 1
  for (u32 column = threadIdx.x; column < filled; column += kThreads) {
    starts[column] = p.columns.offsetOf(tile.column + least(column, tile.columns - 1));
  }
  if (threadIdx.x < tile.rows) spans[threadIdx.x] = findSpan<Op>(p, tile, threadIdx.x);
  __syncthreads();
  if constexpr (Op::kSrcWidth < kWordBytes) {
    readWords<Op>(p, tile, starts, image);
  } else {
    readElements<Op>(p, tile, starts, image);
  }
  __syncthreads();
  writeSectors<kWidth>(p, tile, spans, image);
  if (p.overlap > 0 && tile.column == 0) writeEnds<kWidth, true>(p, tile, spans, image);
  if (tile.column + tile.columns == p.columns.size) writeEnds<kWidth, false>(p, tile, spans, image);
}

#define TRANSPOSE_KEEP(width) \
  KERNEL(transpose_keep_##width, Transpose) { transpose<Keep<width>>(p); }
#define TRANSPOSE_CAST(dst, src) \
  KERNEL(transpose_cast_##src##_to_##dst, Transpose) { transpose<Cast<dst, src>>(p); }

FOR_WIDTHS(TRANSPOSE_KEEP)
FOR_CASTS(TRANSPOSE_CAST)
