// Many small copies of rows in one launch. src/kernels/many.ts lists them.
#include "pack.cuh"

// The struct stays under 4096 bytes with the arguments that HIP adds.
constexpr u32 kMaxCopies = 95;
constexpr u32 kUnitsPerThread = 4;

struct RowCopy {
  char* dst;
  const char* src;
  u32 firstBlock;
  u32 unitBytes;  // The widest access for which all of the copy is aligned.
  u32 units, unitsPerRow;
  u32 dstPitch, srcPitch;
};

struct Many {
  RowCopy copies[kMaxCopies];
  u32 count;
};

template <int Bytes>
INLINE void copyUnits(const RowCopy& copy) {
  const u32 first = (blockIdx.x - copy.firstBlock) * kUnitsPerThread * kThreads + threadIdx.x;
  Pack units[kUnitsPerThread] = {};
  char* targets[kUnitsPerThread];
#pragma unroll
  for (u32 i = 0; i < kUnitsPerThread; i++) {
    const u32 unit = first + i * kThreads;
    const u32 row = unit / copy.unitsPerRow;
    const u32 inRow = (unit - row * copy.unitsPerRow) * Bytes;
    targets[i] = copy.dst + u64(row) * copy.dstPitch + inRow;
    if (unit < copy.units) units[i] = load<Bytes>(copy.src + u64(row) * copy.srcPitch + inRow);
  }
#pragma unroll
  for (u32 i = 0; i < kUnitsPerThread; i++) {
    if (first + i * kThreads < copy.units) store<Bytes>(targets[i], units[i]);
  }
}

INLINE void copyRows(const RowCopy copy) {
  if (copy.unitBytes == 16) return copyUnits<16>(copy);
  if (copy.unitBytes == 8) return copyUnits<8>(copy);
  if (copy.unitBytes == 4) return copyUnits<4>(copy);
  if (copy.unitBytes == 2) return copyUnits<2>(copy);
  copyUnits<1>(copy);
}

KERNEL(many_rows, Many) {
  // Finds the last copy that starts at or before this block.
  u32 low = 0;
  for (u32 high = p.count; high - low > 1;) {
    const u32 middle = (low + high) / 2;
    if (p.copies[middle].firstBlock <= blockIdx.x) {
      low = middle;
    } else {
      high = middle;
    }
  }
  copyRows(p.copies[low]);
}

// A launch is quicker with few parameters.
KERNEL(many_of_one, RowCopy) { copyRows(p); }
