// The parameters of a copy that reads and writes in much the same order, so that elements can go
// straight from one side to the other. src/kernels/rows.ts writes them.
#pragma once
#include "cast.cuh"
#include "divisor.cuh"

constexpr u32 kMaxAxes = 6;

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

// Where a thread's pieces lie, in elements. They are numbered from `first`, `step` apart.
template <u32 Pieces>
struct Places {
  i32 dst[Pieces] = {};
  i32 src[Pieces] = {};
  u32 index[Pieces] = {};  // Along the axis `watched`.

  INLINE Places(const Rows& p, u32 first, u32 step, u32 watched = kMaxAxes) {
    u32 rest[Pieces];
#pragma unroll
    for (u32 i = 0; i < Pieces; i++) rest[i] = first + i * step;
#pragma unroll 1
    for (u32 a = 0; a < p.rank; a++) {
      const RowAxis& axis = p.axes[a];
#pragma unroll
      for (u32 i = 0; i < Pieces; i++) {
        const u32 digit = axis.size.peel(rest[i]);
        dst[i] += digit * axis.dstStride;
        src[i] += digit * axis.srcStride;
        if (a == watched) index[i] = digit;
      }
    }
  }
};
