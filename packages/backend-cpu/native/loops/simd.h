// Note [One source, several instruction sets]
// This folder is compiled once for each instruction set. The linker keeps a single copy of any
// inline function or template that two builds share, and it might keep the AVX-512 one. So all of
// it is in an unnamed namespace, and it calls no inline function of the standard library.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define ALWAYS_INLINE inline __attribute__((always_inline))

namespace ferry {
namespace {

constexpr int64_t kLine = 64;
// How far ahead of a loop its memory is fetched.
constexpr int64_t kAheadBytes = 2048;
#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

template <class T, int Bytes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(Bytes)));
};
template <class T, int Bytes>
using Vector = typename VectorOf<T, Bytes>::Type;

// A type that holds `Bytes` bytes in one register.
template <int Bytes>
using Bits = std::conditional_t<
    Bytes == 1, uint8_t,
    std::conditional_t<
        Bytes == 2, uint16_t,
        std::conditional_t<Bytes == 4, uint32_t,
                           std::conditional_t<Bytes == 8, uint64_t, Vector<uint8_t, Bytes>>>>>;

template <int Value>
using Constant = std::integral_constant<int, Value>;

// Calls `function` with `value` as a constant, if it is one of `Values`.
template <int... Values, class Function>
ALWAYS_INLINE bool withConstant(int64_t value, Function function) {
  return ((value == Values && (function(Constant<Values>{}), true)) || ...);
}

template <class T>
ALWAYS_INLINE T min(T a, T b) {
  return a < b ? a : b;
}

template <class T>
ALWAYS_INLINE T max(T a, T b) {
  return a > b ? a : b;
}

template <class T>
ALWAYS_INLINE T load(const void* address) {
  T value;
  memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
ALWAYS_INLINE void store(void* address, T value) {
  memcpy(address, &value, sizeof value);
}

template <class To, class From>
ALWAYS_INLINE To bitCast(From value) {
  static_assert(sizeof(To) == sizeof(From));
  return load<To>(&value);
}

// Takes an offset, because the address may lie outside the tensor.
ALWAYS_INLINE void prefetch(const char* base, int64_t offset) {
  __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<intptr_t>(base) + offset), 0, 2);
}

ALWAYS_INLINE void prefetchRange(const char* base, int64_t offset, int64_t nbytes) {
  for (int64_t byte = 0; byte < nbytes; byte += kLine) prefetch(base, offset + byte);
}

ALWAYS_INLINE int64_t bytesToLineStart(const char* address) {
  return -reinterpret_cast<uintptr_t>(address) % kLine;
}

// Calls `block` with the start of each `Size` elements, of at least that many. Blocks overlap, so
// that all are whole and, in a long run, those between the ends are written to aligned addresses.
template <int64_t Size, int64_t Width, class Block>
ALWAYS_INLINE void inBlocks(const char* dst, int64_t count, Block block) {
  const int64_t last = count - Size;
  const int64_t skew = count < 16 * Size ? 0 : bytesToLineStart(dst) / Width % Size;
  for (int64_t i = 0, next = skew > 0 ? skew : Size;; i = min(next, last), next += Size) {
    block(i);
    if (i == last) return;
  }
}

// For runs of at least a line that are too short to repay the start-up of `memcpy`.
ALWAYS_INLINE void copyVectors(char* dst, const char* src, int64_t nbytes) {
  // Half as many of these straddle two lines as wider ones would.
  constexpr int kBytes = kVectorBytes < 32 ? kVectorBytes : 32;
  inBlocks<kLine, 1>(dst, nbytes, [=](int64_t at) {
    for (int i = 0; i < kLine; i += kBytes) store(dst + at + i, load<Bits<kBytes>>(src + at + i));
  });
}

}  // namespace
}  // namespace ferry
