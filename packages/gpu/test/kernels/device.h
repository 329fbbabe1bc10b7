// What a GPU compiler provides, for the host's. It is included ahead of each unit of kernels.
#pragma once
#include <math.h>
#include <string.h>

#include "emulator.h"

struct EmulatedKernel {
  // Adds the kernel to those that `emulator_find` knows.
  EmulatedKernel(const char* name, void (*run)(const void*));

  const char* name;
  void (*run)(const void* parameters);
  const EmulatedKernel* next;
};

struct GridIndex {
  unsigned x;
};

extern __thread GridIndex threadIdx, blockIdx;

void __syncthreads();
// The whole block must call it together.
unsigned __shfl_down(unsigned value, unsigned distance, unsigned width);
void checkAccess(const char* address, int nbytes);

#define KERNEL(name, Parameters)                                                       \
  static void name(const Parameters& p);                                               \
  static const EmulatedKernel name##_entry(                                            \
      #name, [](const void* bytes) { name(*static_cast<const Parameters*>(bytes)); }); \
  static void name(const Parameters& p)
#define INLINE inline
#define OUTLINE __attribute__((noinline))
#define CHECK_ACCESS checkAccess
#define __shared__ static __thread

template <class To, class From>
To bitCast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

inline unsigned __float_as_uint(float value) { return bitCast<unsigned>(value); }
inline float __uint_as_float(unsigned bits) { return bitCast<float>(bits); }
inline long long __double_as_longlong(double value) { return bitCast<long long>(value); }
inline double __longlong_as_double(long long bits) { return bitCast<double>(bits); }
inline int __clz(unsigned value) { return value ? __builtin_clz(value) : 32; }
inline int __clzll(unsigned long long value) { return value ? __builtin_clzll(value) : 64; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (1ull * a * b) >> 32; }

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return ((1ull * high << 32 | low) << shift % 32) >> 32;
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (1ull * high << 32 | low) >> shift % 32;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned picks) {
  unsigned word = 0;
  for (int i = 0; i < 4; i++)
    word |= ((1ull * high << 32 | low) >> (picks >> 4 * i & 7) * 8 & 0xff) << 8 * i;
  return word;
}
