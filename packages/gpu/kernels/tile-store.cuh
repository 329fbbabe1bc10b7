// The second half of a tiled copy: from the image into the destination. A word for each thread is
// enough here, since nothing waits for a store.
#pragma once
#include "tile.cuh"

struct Table {
  char* dst;
  const char* image;
  const Offsets* rows;
};

// Reads `Count` neighbouring columns. Were all threads to read theirs in one order, those
// 32 / Count apart would meet in one bank, so each such group starts at another element.
template <int Width, u32 Count>
struct Gather {
  const u32 turn = threadIdx.x * Count / 32 % Count;

  INLINE u32 element(u32 i) const { return (i + turn) % Count; }

  // `offsetOf(i)` finds `element(i)` in the image. The result starts with element `first`.
  template <class OffsetOf>
  INLINE Pack read(const char* image, u32 first, OffsetOf offsetOf) const {
    Pack pack = {};
#pragma unroll
    for (u32 i = 0; i < Count; i++) insert<Width>(pack, i, load<Width>(image + i32(offsetOf(i))));
    if constexpr (Count > 1) {
      pack.words[0] = __funnelshift_l(pack.words[0], pack.words[0], (turn - first) * Width * 8);
    }
    return pack;
  }
};

// The `Count` columns that a thread keeps to.
template <int Width, u32 Count>
struct Slot : Gather<Width, Count> {
  Offsets at[Count] = {};

  INLINE Slot(const Tile& p, u32 column) {
    u32 columns[Count];
#pragma unroll
    for (u32 i = 0; i < Count; i++) columns[i] = column + this->element(i);
    locate(p, p.columnAxes, columns, at);
  }
};

template <class CopyRow>
INLINE void walkRows(const Tile& p, const Table& table, u32 row, CopyRow copyRow) {
  constexpr u32 kUnrolled = 4;
#pragma unroll 1
  for (; row + (kUnrolled - 1) * p.rowsAtOnce < p.rows; row += kUnrolled * p.rowsAtOnce) {
#pragma unroll
    for (u32 i = 0; i < kUnrolled; i++) copyRow(table.rows[row + i * p.rowsAtOnce]);
  }
#pragma unroll 1
  for (; row < p.rows; row += p.rowsAtOnce) copyRow(table.rows[row]);
}

template <int Width, u32 Count>
INLINE void storeAligned(const Tile& p, const Table& table, u32 column, u32 firstRow) {
  const Slot<Width, Count> slot(p, column);
  char* const dst = table.dst + u64(Count > 1 ? column : slot.at[0].memory) * Width;
  if (Count == 1 && p.prefetch == Prefetch::kElements) {
    walkRows(p, table, firstRow, [&](Offsets row) { prefetch(dst + u64(row.memory) * Width); });
  }
  walkRows(p, table, firstRow, [&](Offsets row) {
    store<Width * Count>(dst + u64(row.memory) * Width, slot.read(table.image, 0, [&](u32 i) {
      return row.image + slot.at[i].image;
    }));
  });
}

// The elements before a row's first whole word.
template <int Width>
INLINE u32 headOf(const Table& table, Offsets row) {
  return (-u32(u64(table.dst)) / Width - row.memory) % kPerWord<Width>;
}

template <int Width>
INLINE void storeRaggedWords(const Tile& p, const Table& table, u32 firstColumn, u32 firstRow) {
  constexpr u32 kCount = kPerWord<Width>;
  const Slot<Width, kCount> slot(p, firstColumn), next(p, firstColumn + kCount);
  walkRows(p, table, firstRow, [&](Offsets row) {
    const u32 head = headOf<Width>(table, row);
    const u32 column = firstColumn + head;
    if (column + kCount > p.columns) return;
    const Pack word = slot.read(table.image, head, [&](u32 i) {
      return row.image + (slot.element(i) < head ? next.at[i].image : slot.at[i].image);
    });
    store<kWordBytes>(table.dst + u64(row.memory + column) * Width, word);
  });
}

template <int Width>
INLINE void storeElement(const Tile& p, const Table& table, Offsets row, u32 column) {
  const i32 inImage = row.image + locate(p, p.columnAxes, column).image;
  store<Width>(table.dst + u64(row.memory + column) * Width, load<Width>(table.image + inImage));
}

// Stores the elements before each row's first whole word and after its last.
template <int Width>
INLINE void storeRaggedEnds(const Tile& p, const Table& table) {
  constexpr u32 kCount = kPerWord<Width>;
  // A row's two ends come to one word if its length is whole words, and always to less than two.
  const u32 perRowBits = (kCount == 4 ? 2 : 1) + (p.columns % kCount != 0);
  const u32 nth = threadIdx.x & ((1 << perRowBits) - 1);
#pragma unroll 1
  for (u32 index = threadIdx.x; index < p.rows << perRowBits; index += kThreads) {
    const Offsets row = table.rows[index >> perRowBits];
    const u32 head = headOf<Width>(table, row);
    const u32 column = nth < head ? nth : nth + (p.columns - head) / kCount * kCount;
    if (column < p.columns) storeElement<Width>(p, table, row, column);
  }
}

template <int Width>
INLINE void storeTable(const Tile& p, const Table& table) {
  constexpr u32 kCount = kPerWord<Width>;
  const u32 row = p.bySlots.divide(threadIdx.x);
  const u32 slot = threadIdx.x - row * p.slots;
  const bool busy = row < p.rowsAtOnce;
  if constexpr (kCount > 1) {
    if (p.mode == StoreMode::kRagged) {
      if (busy) storeRaggedWords<Width>(p, table, slot * kCount, row);
      return storeRaggedEnds<Width>(p, table);
    }
    if (p.mode == StoreMode::kWords) {
      if (busy) storeAligned<Width, kCount>(p, table, slot * kCount, row);
      return;
    }
  }
  if (busy) storeAligned<Width, 1>(p, table, slot, row);
}
