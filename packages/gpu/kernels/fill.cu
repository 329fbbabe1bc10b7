// Repeats a pattern over a range of bytes.
#include "pack.cuh"

constexpr u32 kPacksPerThread = 4;

struct Fill {
  char* dst;
  u64 nbytes;
  // Repeated to 16 bytes. `dst` is aligned to one repeat, so the pattern fits any aligned address.
  u64 low, high;
};

KERNEL(fill_bytes, Fill) {
  const Pack pattern = {{u32(p.low), u32(p.low >> 32), u32(p.high), u32(p.high >> 32)}};
  const u64 head = u64(p.dst) % kPackBytes;
  const u64 end = head + p.nbytes;
  char* const base = p.dst - head;

#pragma unroll
  for (u32 i = 0; i < kPacksPerThread; i++) {
    const u64 at = ((u64(blockIdx.x) * kPacksPerThread + i) * kThreads + threadIdx.x) * kPackBytes;
    if (at >= head && at + kPackBytes <= end) store<kPackBytes>(base + at, pattern);
  }

  // The first and last packs may be partial.
  if (blockIdx.x == 0 && threadIdx.x < 2 * kPackBytes) {
    const u32 byte = threadIdx.x % kPackBytes;
    const u64 at = (threadIdx.x < kPackBytes ? 0 : end - end % kPackBytes) + byte;
    const u32 value = u8((byte < 8 ? p.low : p.high) >> byte % 8 * 8);
    if (at >= head && at < end) store<1>(base + at, {{value}});
  }
}
