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

constexpr u32 kMaxPeriod = 512;

// Threads read entries a pack apart, and the gaps spread those over the banks.
INLINE constexpr u32 withGaps(u32 entry) { return entry + entry / kPackBytes; }

__shared__ Factor factorTable[(kMaxPeriod + kPackBytes) / kPackBytes * (kPackBytes + 1)];

template <class Op>
OUTLINE Pack scaleByTable(Pack pack, DTypes dtypes, u32 entry, u32 step) {
  return Op::apply(pack, dtypes, [&](u32 i) { return factorTable[withGaps(entry + i * step)]; });
}

template <class Op>
INLINE void scaleTile(const ScaledTile& p) {
  const auto wrap = [&](u32 entry) { return entry - p.byPeriod.divide(entry) * p.period; };
  const TileStart start = findTile(p.tile, p.axisDstStride);
#pragma unroll 1
  for (u32 entry = threadIdx.x; entry < p.period + Op::kCount; entry += kThreads) {
    const u32 unbounded = p.byEntriesPerFactor.divide(wrap(entry));
    const u32 index = unbounded < p.lastFactor ? unbounded : p.lastFactor;
    factorTable[withGaps(entry)] =
        p.factors[start.watched + (p.flipped ? p.lastFactor - index : index)];
  }
  __syncthreads();
  copyTile<Op>(p.tile, start, [&](const Pack& pack, u32 run, i32 inRun) {
    // A pack can start before its run.
    const u32 entry = p.followsRuns ? inRun + Op::kCount * p.period : p.byRunsPerEntry.divide(run);
    return scaleByTable<Op>(pack, p.tile.dtypes, wrap(entry), p.followsRuns);
  });
}

#define SCALED_ROWS(dst, src) \
  KERNEL(scaled_rows_##src##_to_##dst, ScaledRows) { scaleRows<Scale<dst, src>>(p); }
#define SCALED_TILE(dst, src) \
  KERNEL(scaled_tile_##src##_to_##dst, ScaledTile) { scaleTile<Scale<dst, src>>(p); }

// Elements of 8 bytes are seldom scaled, so tiles serve for all their copies.
#define SCALED_FROM(src) \
  SCALED_ROWS(1, src) SCALED_ROWS(2, src) SCALED_ROWS(4, src) SCALED_TILES_FROM(src)
#define SCALED_TILES_FROM(src) \
  SCALED_TILE(1, src) SCALED_TILE(2, src) SCALED_TILE(4, src) SCALED_TILE(8, src)

SCALED_FROM(1)
SCALED_FROM(2)
SCALED_FROM(4)
SCALED_TILES_FROM(8)
