// Copies whose rows are contiguous and aligned on both sides: packs go straight from one to the
// other. src/kernels/rows.ts plans them.
#include "cast.cuh"
#include "divisor.cuh"

#ifndef ROWS_U
#define ROWS_U 4
#endif
constexpr u32 kPacksPerThread = ROWS_U;
constexpr u32 kMaxAxes = 6;

struct RowAxis {
  i64 dstStride, srcStride;  // In bytes.
  Divisor size;
};

struct Rows {
  char* dst;
  const char* src;
  DTypes dtypes;
  u32 packs;
  u32 tail;  // Elements after the last whole pack of a flat copy.
  u32 rank;
  RowAxis axes[kMaxAxes];  // Innermost first; the first counts packs.
};

template <class Op>
INLINE void copyRows(const Rows& p) {
  constexpr int kDstBytes = Op::kCount * Op::kDstWidth;
  constexpr int kSrcBytes = Op::kCount * Op::kSrcWidth;
  const u32 first = blockIdx.x * kPacksPerThread * kThreads + threadIdx.x;

  u32 rest[kPacksPerThread];
  char* dst[kPacksPerThread];
  const char* src[kPacksPerThread];
#pragma unroll
  for (u32 i = 0; i < kPacksPerThread; i++) {
    rest[i] = first + i * kThreads;
    dst[i] = p.dst;
    src[i] = p.src;
  }
#pragma unroll 1
  for (u32 a = 0; a < p.rank; a++) {
    const RowAxis& axis = p.axes[a];
#pragma unroll
    for (u32 i = 0; i < kPacksPerThread; i++) {
      const u32 index = axis.size.peel(rest[i]);
      dst[i] += index * axis.dstStride;
      src[i] += index * axis.srcStride;
    }
  }

  // Every load is under way before the first is needed.
  Pack packs[kPacksPerThread] = {};
#pragma unroll
  for (u32 i = 0; i < kPacksPerThread; i++) {
    if (first + i * kThreads < p.packs) packs[i] = load<kSrcBytes>(src[i]);
  }
#pragma unroll
  for (u32 i = 0; i < kPacksPerThread; i++) {
    if (first + i * kThreads < p.packs) store<kDstBytes>(dst[i], Op::apply(packs[i], p.dtypes));
  }

  if (first < p.tail) {
    const u64 index = u64(p.packs) * Op::kCount + first;
    const Pack element = load<Op::kSrcWidth>(p.src + index * Op::kSrcWidth);
    store<Op::kDstWidth>(p.dst + index * Op::kDstWidth, Op::apply(element, p.dtypes));
  }
}

#define ROWS_KEEP(width) \
  KERNEL(rows_keep_##width, Rows) { copyRows<Keep<width>>(p); }
#define ROWS_CAST(dst, src) \
  KERNEL(rows_cast_##src##_to_##dst, Rows) { copyRows<Cast<dst, src>>(p); }

FOR_WIDTHS(ROWS_KEEP)
FOR_CASTS(ROWS_CAST)
