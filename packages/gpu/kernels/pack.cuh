// A pack is up to 16 bytes of neighbouring elements, held in registers and moved by one
// instruction.
#pragma once
#include "platform.cuh"

constexpr int kWordBytes = 4;
constexpr int kPackBytes = 16;
// Device memory is read and written in pieces of this size.
constexpr int kSectorBytes = 32;

// Elements in a word, or 1 if they are wider.
template <int Width>
constexpr u32 kPerWord = Width < kWordBytes ? kWordBytes / Width : 1;

struct alignas(kPackBytes) Pack {
  u32 words[4];
};

struct alignas(8) WordPair {
  u32 low, high;
};

// The address must be a multiple of `Bytes`, here and in `store`.
template <int Bytes>
INLINE Pack load(const char* address) {
  CHECK_ACCESS(address, Bytes);
  if constexpr (Bytes == 1) return {{*reinterpret_cast<const u8*>(address)}};
  if constexpr (Bytes == 2) return {{*reinterpret_cast<const u16*>(address)}};
  if constexpr (Bytes == 4) return {{*reinterpret_cast<const u32*>(address)}};
  if constexpr (Bytes == 8) {
    const WordPair pair = *reinterpret_cast<const WordPair*>(address);
    return {{pair.low, pair.high}};
  }
  if constexpr (Bytes == 16) return *reinterpret_cast<const Pack*>(address);
}

template <int Bytes>
INLINE void store(char* address, const Pack& pack) {
  CHECK_ACCESS(address, Bytes);
  if constexpr (Bytes == 1) *reinterpret_cast<u8*>(address) = u8(pack.words[0]);
  if constexpr (Bytes == 2) *reinterpret_cast<u16*>(address) = u16(pack.words[0]);
  if constexpr (Bytes == 4) *reinterpret_cast<u32*>(address) = pack.words[0];
  if constexpr (Bytes == 8) *reinterpret_cast<WordPair*>(address) = {pack.words[0], pack.words[1]};
  if constexpr (Bytes == 16) *reinterpret_cast<Pack*>(address) = pack;
}

// Moves one element to the front of a pack. `index` must be known when compiling, here and in
// `insert`, or the pack leaves the registers.
template <int Bytes>
INLINE Pack extract(const Pack& pack, int index) {
  Pack element = {};
#pragma unroll
  for (int i = 0; i * 4 < Bytes; i++) element.words[i] = pack.words[index * Bytes / 4 + i];
  if constexpr (Bytes < 4) {
    element.words[0] = element.words[0] >> (index * Bytes % 4 * 8) & ((1 << Bytes * 8) - 1);
  }
  return element;
}

// Puts an element in a place that is still zero.
template <int Bytes>
INLINE void insert(Pack& pack, int index, const Pack& element) {
#pragma unroll
  for (int i = 0; i * 4 < Bytes; i++) {
    pack.words[index * Bytes / 4 + i] += element.words[i] << (index * Bytes % 4 * 8);
  }
}
