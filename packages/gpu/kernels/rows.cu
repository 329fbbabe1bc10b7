// Copies whose elements go straight from one side to the other. See rows.cuh.
#include "rows.cuh"

constexpr u32 kMaxLead = 32;

// Each thread moves `Pieces` pieces of `Length` elements: whole packs, or single elements.
template <class Op, u32 Length, u32 Pieces>
INLINE void copyRows(const Rows& p) {
  constexpr int kDstBytes = Length * Op::kDstWidth;
  constexpr int kSrcBytes = Length * Op::kSrcWidth;
  constexpr u32 kPerPack = Op::kCount / Length;
  // Single elements are dealt out from an aligned address, as misaligned stores cost the most.
  const u32 lead = Length < Op::kCount ? u32(u64(p.dst)) / kDstBytes % kMaxLead : 0;
  const u32 first = blockIdx.x * Pieces * kThreads + threadIdx.x - lead;
  const auto exists = [&](u32 i) { return first + i * kThreads < p.pieces; };
  const Places<Pieces> at(p, first, kThreads);

  // Every load is under way before the first is needed.
  Pack pieces[Pieces] = {};
#pragma unroll
  for (u32 i = 0; i < Pieces; i++) {
    if (exists(i)) pieces[i] = load<kSrcBytes>(p.src + i64(at.src[i]) * Op::kSrcWidth);
  }
  // Memory must fetch a sector to take part of it, and is quicker if asked beforehand.
  if (Length < Op::kCount && p.axes[0].dstStride != 1) {
#pragma unroll
    for (u32 i = 0; i < Pieces; i++) {
      if (exists(i)) prefetch(p.dst + i64(at.dst[i]) * Op::kDstWidth);
    }
  }
#pragma unroll
  for (u32 i = 0; i < Pieces; i += kPerPack) {
    Pack pack = {};
#pragma unroll
    for (u32 j = 0; j < kPerPack; j++) insert<kSrcBytes>(pack, j, pieces[i + j]);
    pack = Op::apply(pack, p.dtypes);
#pragma unroll
    for (u32 j = 0; j < kPerPack; j++) {
      if (!exists(i + j)) continue;
      store<kDstBytes>(p.dst + i64(at.dst[i + j]) * Op::kDstWidth, extract<kDstBytes>(pack, j));
    }
  }

  if (Length > 1 && first < p.tail) {
    const u64 index = p.pieces * Length + first;
    const Pack element = load<Op::kSrcWidth>(p.src + index * Op::kSrcWidth);
    store<Op::kDstWidth>(p.dst + index * Op::kDstWidth, Op::apply(element, p.dtypes));
  }
}

// The fewer pieces for each thread the better, so long as enough bytes are in flight.
#define ROWS_KEEP(width) \
  KERNEL(rows_keep_##width, Rows) { copyRows<Keep<width>, Keep<width>::kCount, 1>(p); }
#define ROWS_CAST(dst, src)                                 \
  KERNEL(rows_cast_##src##_to_##dst, Rows) {                \
    copyRows<Cast<dst, src>, Cast<dst, src>::kCount, 2>(p); \
  }

FOR_WIDTHS(ROWS_KEEP)
FOR_CASTS(ROWS_CAST)

// Sources of 4 or 8 bytes are wide enough to be read singly, which needs no alignment.
#define SINGLE_KEEP(width) \
  KERNEL(rows_single_keep_##width, Rows) { copyRows<Keep<width>, 1, 4>(p); }
#define SINGLE_CAST(dst, src) \
  KERNEL(rows_single_cast_##src##_to_##dst, Rows) { copyRows<Cast<dst, src>, 1, 4>(p); }

SINGLE_KEEP(4)
SINGLE_KEEP(8)
FOR_CASTS_FROM(SINGLE_CAST, 4)
FOR_CASTS_FROM(SINGLE_CAST, 8)
