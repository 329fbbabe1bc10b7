// Copies with a scale and a bias, by the methods of rows.cuh and tile.cuh.
#include "rows.cuh"
#include "scale.cuh"
#include "tile-copy.cuh"

constexpr u32 kPacksPerThread = 4;

static_assert(sizeof(Rows) == 160 && sizeof(Tile) == 744, "The planners skip these many bytes.");

struct ScaledRows {
  Rows rows;
  u32 factorAxis;
  // From one of a thread's packs to the next. With a factor for each column it is whole rows, so
  // that the thread fetches its factors once.
  Divisor step;
  Factors factors;
};

template <class Op>
INLINE void scaleRows(const ScaledRows& p) {
  constexpr u32 kCount = Op::kCount;
  const Rows& rows = p.rows;
  const u32 step = p.step.value;
  u32 group = blockIdx.x * kThreads + threadIdx.x;
  const u32 inGroup = p.step.peel(group);
  const u32 first = group * kPacksPerThread * step + inGroup;
  if (first >= rows.pieces) return;
  const auto exists = [&](u32 i) { return first + i * step < rows.pieces; };
  const Places<kPacksPerThread> at(rows, first, step, p.factorAxis);

  Pack packs[kPacksPerThread] = {};
#pragma unroll
  for (u32 i = 0; i < kPacksPerThread; i++) {
    if (!exists(i)) continue;
    packs[i] = load<kCount * Op::kSrcWidth>(rows.src + i64(at.src[i]) * Op::kSrcWidth);
  }

  const auto finish = [&](auto factorOf) {
#pragma unroll
    for (u32 i = 0; i < kPacksPerThread; i++) {
      if (!exists(i)) return;
      const Pack pack = Op::apply(packs[i], rows.dtypes, [&](u32 j) { return factorOf(i, j); });
      store<kCount * Op::kDstWidth>(rows.dst + i64(at.dst[i]) * Op::kDstWidth, pack);
    }
  };
  if (p.factorAxis == 0) {
    Factor ofColumn[kCount];
#pragma unroll
    for (u32 j = 0; j < kCount; j++) ofColumn[j] = p.factors[at.index[0] * kCount + j];
    finish([&](u32, u32 j) { return ofColumn[j]; });
  } else {
    Factor ofPack[kPacksPerThread];
#pragma unroll
    for (u32 i = 0; i < kPacksPerThread; i++) ofPack[i] = p.factors[at.index[i]];
    finish([&](u32 i, u32) { return ofPack[i]; });
  }
}

// A tile first copies its factors to a table that repeats after `period` entries. Either the table
// follows the elements of a run, or it has one entry for each `runsPerEntry` runs.
struct ScaledTile {
  Tile tile;
  u32 followsRuns;
  u32 period;
  SmallDivisor byPeriod, byRunsPerEntry, byEntriesPerFactor;
  i32 axisDstStride;  // Names the axis of the factors.
  u32 lastFactor, flipped;
  Factors factors;
};

constexpr u32 kMaxPeriod = 256;

// The table has a line for each pack's worth of entries, which goes on far enough to serve a pack
// that starts at any of them. Its odd length spreads the lines over the banks.
template <class Op>
constexpr u32 kLineLength = 2 * Op::kCount - 1;

__shared__ Factor factorTable[2 * kMaxPeriod];

INLINE u32 wrap(const ScaledTile& p, u32 entry) {
  return entry - p.byPeriod.divide(entry) * p.period;
}

template <class Op>
INLINE void fillTable(const ScaledTile& p, u32 firstFactor) {
  const u32 lines = (p.period + Op::kCount - 1) / Op::kCount;
#pragma unroll 1
  for (u32 at = threadIdx.x; at < lines * kLineLength<Op>; at += kThreads) {
    const u32 entry = at / kLineLength<Op> * Op::kCount + at % kLineLength<Op>;
    const u32 index = least(p.byEntriesPerFactor.divide(wrap(p, entry)), p.lastFactor);
    factorTable[at] = p.factors[firstFactor + (p.flipped ? p.lastFactor - index : index)];
  }
}

template <class Op>
INLINE Pack scaleInPlace(const Pack& pack, DTypes dtypes, u32 entry, bool followsRuns) {
  const Factor* const line = factorTable + entry + entry / Op::kCount * (Op::kCount - 1);
  Factor factor = line[0];
  return Op::apply(pack, dtypes, [&](u32 i) {
    if (followsRuns) factor = line[i];
    return factor;
  });
}

template <class Op>
OUTLINE Pack scaleByCall(Pack pack, DTypes dtypes, u32 entry, bool followsRuns) {
  return scaleInPlace<Op>(pack, dtypes, entry, followsRuns);
}

// With `Fused`, the dtypes are known when compiling, and leave too little code to be worth a call.
template <class Op, bool Fused>
INLINE void scaleTile(const ScaledTile& p, DTypes dtypes) {
  const TileStart start = findTile(p.tile, p.axisDstStride);
  fillTable<Op>(p, start.watched);
  __syncthreads();
  copyTile<Op>(p.tile, start, [&](const Pack& pack, u32 run, i32 inRun) {
    // A pack can start before its run.
    const u32 entry =
        wrap(p, p.followsRuns ? inRun + Op::kCount * p.period : p.byRunsPerEntry.divide(run));
    if constexpr (Fused) {
      return scaleInPlace<Op>(pack, dtypes, entry, p.followsRuns);
    } else {
      return scaleByCall<Op>(pack, dtypes, entry, p.followsRuns);
    }
  });
}

#define SCALED_ROWS(dst, src) \
  KERNEL(scaled_rows_##src##_to_##dst, ScaledRows) { scaleRows<Scale<dst, src>>(p); }
#define SCALED_TILE(dst, src)                            \
  KERNEL(scaled_tile_##src##_to_##dst, ScaledTile) {     \
    scaleTile<Scale<dst, src>, false>(p, p.tile.dtypes); \
  }
#define SCALED_FUSED(name, width, dtype)                                \
  KERNEL(scaled_tile_uint8_to_##name, ScaledTile) {                     \
    scaleTile<Scale<width, 1>, true>(p, {DType::dtype, DType::kUint8}); \
  }

// Elements of 8 bytes are seldom scaled, so tiles serve for all their copies.
#define SCALED_FROM(src) \
  SCALED_ROWS(1, src) SCALED_ROWS(2, src) SCALED_ROWS(4, src) SCALED_TILES_FROM(src)
#define SCALED_TILES_FROM(src) \
  SCALED_TILE(1, src) SCALED_TILE(2, src) SCALED_TILE(4, src) SCALED_TILE(8, src)

SCALED_FROM(1)
SCALED_FROM(2)
SCALED_FROM(4)
SCALED_TILES_FROM(8)

// For images. FUSED in src/kernels/tile-launch.ts lists these.
SCALED_FUSED(float16, 2, kFloat16)
SCALED_FUSED(bfloat16, 2, kBFloat16)
SCALED_FUSED(float32, 4, kFloat32)
