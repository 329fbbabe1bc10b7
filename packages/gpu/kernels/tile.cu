// Copies with any strides and alignment. tile.cuh explains the method.
#include "tile-copy.cuh"

template <class Op>
INLINE void castTile(const Tile& p) {
  copyTile<Op>(p, findTile(p),
               [&](const Pack& pack, u32, i32) { return Op::apply(pack, p.dtypes); });
}

#define TILE_KEEP(width) \
  KERNEL(tile_keep_##width, Tile) { castTile<Keep<width>>(p); }
#define TILE_CAST(dst, src) \
  KERNEL(tile_cast_##src##_to_##dst, Tile) { castTile<Cast<dst, src>>(p); }
#define TILE_FUSED(name, To, From) \
  KERNEL(tile_##name, Tile) { castTile<FixedCast<To, From>>(p); }

FOR_WIDTHS(TILE_KEEP)
FOR_CASTS(TILE_CAST)

// Tiles of narrow sources have few instructions to spare. FUSED in src/kernels/tile-launch.ts lists
// these.
TILE_FUSED(uint8_to_float16, Float16, u8)
TILE_FUSED(uint8_to_bfloat16, BFloat16, u8)
TILE_FUSED(uint8_to_float32, float, u8)
TILE_FUSED(float16_to_float32, float, Float16)
TILE_FUSED(bfloat16_to_float32, float, BFloat16)
