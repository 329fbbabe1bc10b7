// Copies that read and write in much the same order, so that elements can go straight from one side
// to the other. src/kernels/rows.ts plans them.
#include "cast.cuh"
#include "divisor.cuh"

constexpr u32 kMaxAxes = 6;
constexpr u32 kMaxLead = 32;

struct RowAxis {
  Divisor size;
  i32 dstStride, srcStride;  // In elements.
};

struct Rows {
  char* dst;
  const char* src;
  DTypes dtypes;
  u32 pieces;
  u32 tail;  // Elements after the last whole piece of a flat copy.
  u32 rank;
  RowAxis axes[kMaxAxes];  // Innermost first; the first counts pieces.
};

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

  u32 rest[Pieces];
  i32 dst[Pieces] = {};
  i32 src[Pieces] = {};
#pragma unroll
  for (u32 i = 0; i < Pieces; i++) rest[i] = first + i * kThreads;
#pragma unroll 1
  for (u32 a = 0; a < p.rank; a++) {
    const RowAxis& axis = p.axes[a];
#pragma unroll
    for (u32 i = 0; i < Pieces; i++) {
      const u32 index = axis.size.peel(rest[i]);
      dst[i] += index * axis.dstStride;
      src[i] += index * axis.srcStride;
    }
  }

  // Every load is under way before the first is needed.
  Pack pieces[Pieces] = {};
#pragma unroll
  for (u32 i = 0; i < Pieces; i++) {
    if (exists(i)) pieces[i] = load<kSrcBytes>(p.src + i64(src[i]) * Op::kSrcWidth);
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
      store<kDstBytes>(p.dst + i64(dst[i + j]) * Op::kDstWidth, extract<kDstBytes>(pack, j));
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
