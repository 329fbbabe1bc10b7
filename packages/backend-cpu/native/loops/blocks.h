// Finds where the cells of one block of an axis lie.
#pragma once

#include "../copy.h"
#include "simd.h"

namespace ferry {
namespace {

// Loops read this many offsets past the end of a block, to prefetch.
constexpr int64_t kSpareOffsets = 64;

// In bytes, from a block's first cell to each of its cells.
struct Offsets {
  alignas(kLine) int64_t dst[kMaxBlock + kSpareOffsets];
  alignas(kLine) int64_t src[kMaxBlock + kSpareOffsets];
};

// Counts through an axis, and stays on the last cell when it gets there.
struct Odometer {
  const Dim* dims;
  int rank;
  int64_t dst = 0;
  int64_t src = 0;
  int64_t digits[kMaxDims];

  ALWAYS_INLINE Odometer(const Copy& copy, const Axis& axis, int64_t index)
      : dims(copy.dims + axis.firstDim), rank(axis.rank) {
    for (int i = 0; i < rank; i++) {
      const int64_t carry = index < dims[i].size ? 0 : index / dims[i].size;
      digits[i] = 0;
      turn(i, index - carry * dims[i].size);
      index = carry;
    }
  }

  ALWAYS_INLINE void turn(int dim, int64_t steps) {
    digits[dim] += steps;
    dst += steps * dims[dim].dstStride;
    src += steps * dims[dim].srcStride;
  }

  // Takes one step along `dim`, and restarts the dimensions inside it.
  ALWAYS_INLINE void advance(int dim) {
    while (dim < rank && digits[dim] + 1 == dims[dim].size) dim++;
    if (dim == rank) return;
    turn(dim, 1);
    while (dim-- > 0) turn(dim, -digits[dim]);
  }
};

// The current block of the rows or of the columns.
class Block {
 public:
  // With `offsets` null, only the block's start is found. `spare` is how many to find past its end.
  ALWAYS_INLINE Block(const Copy& copy, const Axis& axis, Offsets* offsets, int64_t spare)
      : copy_(copy), axis_(axis), offsets_(offsets), spare_(spare) {}

  ALWAYS_INLINE void moveTo(int64_t first) {
    if (first == first_) return;
    Odometer position(copy_, axis_, first);
    dst = position.dst;
    src = position.src;
    count = min(axis_.block, axis_.size - first);
    if (offsets_ != nullptr && !areBlocksAlike_) {
      areBlocksAlike_ = holdsWholeTurns();
      findOffsets(areBlocksAlike_ ? 0 : first);
    }
    first_ = first;
  }

  int64_t dst = 0;
  int64_t src = 0;
  int64_t count = 0;

 private:
  // If only the outermost dimension is cut, the first block's offsets serve for all.
  ALWAYS_INLINE bool holdsWholeTurns() const {
    if (axis_.rank <= 1) return true;
    return axis_.block * copy_.dims[axis_.firstDim + axis_.rank - 1].size % axis_.size == 0;
  }

  ALWAYS_INLINE void findOffsets(int64_t first) {
    Odometer position(copy_, axis_, first);
    const int64_t dstOrigin = position.dst, srcOrigin = position.src;
    const int64_t wanted = axis_.block + spare_;
    const int64_t existing = min(wanted, axis_.size - first);
    const Dim inner = axis_.rank > 0 ? position.dims[0] : Dim{1, 0, 0};
    int64_t found = 0;
    int64_t run = axis_.rank > 0 ? inner.size - position.digits[0] : 1;
    for (;; run = inner.size, position.advance(1)) {
      int64_t dstOffset = position.dst - dstOrigin;
      int64_t srcOffset = position.src - srcOrigin;
      for (const int64_t end = min(found + run, existing); found < end; found++) {
        offsets_->dst[found] = dstOffset;
        offsets_->src[found] = srcOffset;
        dstOffset += inner.dstStride;
        srcOffset += inner.srcStride;
      }
      if (found == existing) break;
    }
    for (; found < min(wanted, existing + spare_); found++) offsets_->src[found] = 0;
  }

  const Copy& copy_;
  const Axis& axis_;
  Offsets* const offsets_;
  const int64_t spare_;
  int64_t first_ = -1;
  bool areBlocksAlike_ = false;
};

}  // namespace
}  // namespace ferry
