// Everything that differs between compilers and chips. No header is included, because the run-time
// compilers have none.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;

// Every block has this many threads.
constexpr u32 kThreads = 256;
// Neighbouring threads that can pass values: a warp, or half of one where warps are wider.
constexpr u32 kLanes = 32;

// A host build that emulates a device brings its own versions of these.
#ifndef KERNEL
#define KERNEL(name, Parameters) \
  extern "C" __global__ void __launch_bounds__(kThreads) name(const Parameters p)
#define INLINE __device__ inline __attribute__((always_inline))
#define OUTLINE __device__ __attribute__((noinline))
#define CHECK_ACCESS(address, nbytes)
#endif

#ifdef __CUDA_ARCH__
#define PTX_ARCH __CUDA_ARCH__
#else
#define PTX_ARCH 0
#endif

// The bytes of a shared array. Unless its address is hidden like this, NVIDIA's compiler works it
// out again for every conditional access.
INLINE char* sharedBytes(void* array) {
#if PTX_ARCH
  u32 offset = __cvta_generic_to_shared(array);
  asm("" : "+r"(offset));
  array = __cvta_shared_to_generic(offset);
#endif
  return static_cast<char*>(array);
}

// The next thread's value. All `kLanes` must call this together, and the last gets nothing of use.
template <class Value>
INLINE Value fromNextLane(Value value) {
#if PTX_ARCH
  return __shfl_down_sync(~0u, value, 1);
#else
  return __shfl_down(value, 1, kLanes);
#endif
}

// Starts fetching a sector into the cache, on chips that can.
INLINE void prefetch([[maybe_unused]] const char* address) {
#if PTX_ARCH
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
}

// Conversions that some chips have an instruction for. Each may be called only where its flag is
// set; floats.cuh has the portable forms. The paired instructions issue faster than the single
// ones.
constexpr bool kHasFloat16 = PTX_ARCH >= 750;
constexpr bool kHasBFloat16 = PTX_ARCH >= 800;
constexpr bool kHasFloat8 = PTX_ARCH >= 890;

INLINE float nativeFromFloat16([[maybe_unused]] u16 bits) {
  float value = 0;
#if PTX_ARCH >= 750
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
#endif
  return value;
}

INLINE u16 nativeE4M3ToFloat16([[maybe_unused]] u8 bits) {
  u32 pair = 0;
#if PTX_ARCH >= 890
  asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(u16(bits)));
#endif
  return u16(pair);
}

INLINE u16 nativeToFloat16([[maybe_unused]] float value) {
  u16 bits = 0;
#if PTX_ARCH >= 750
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#endif
  return bits;
}

INLINE u16 nativeToBFloat16([[maybe_unused]] float value) {
  u32 pair = 0;
#if PTX_ARCH >= 800
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(0.0f), "f"(value));
#endif
  return u16(pair);
}

INLINE u8 nativeToSaturatedE4M3([[maybe_unused]] float value) {
  u16 pair = 0;
#if PTX_ARCH >= 890
  asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(0.0f), "f"(value));
#endif
  return u8(pair);
}

INLINE u8 nativeToSaturatedE5M2([[maybe_unused]] float value) {
  u16 pair = 0;
#if PTX_ARCH >= 890
  asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(0.0f), "f"(value));
#endif
  return u8(pair);
}
