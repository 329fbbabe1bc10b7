// Copies with any strides and alignment. tile.cuh explains the method.
#include "tile.cuh"

#ifndef TILE_U
#define TILE_U 4
#endif
constexpr u32 kPacksInFlight = TILE_U;
constexpr u32 kWordBytes = 4;

// Elements in a word, or 1 if they are wider.
template <int Width>
constexpr u32 kPerWord = Width < kWordBytes ? kWordBytes / Width : 1;

// Elements that enter the image together. Its strides equal the source's modulo this number, so
// what is aligned in the source is aligned in the image.
template <class Op>
constexpr u32 kPerDeposit =
    kPerWord<Op::kDstWidth> < Op::kCount ? kPerWord<Op::kDstWidth> : Op::kCount;

struct alignas(kPackBytes) Shared {
  char image[kImageBytes];
  i64 rowInMemory[kThreads];
  i16 rowInImage[kThreads];
  i16 columnInImage[kThreads * kWordBytes];  // For ragged rows only.
};

struct Offsets {
  i64 memory;
  i32 image;
};

// Adds the offsets of several indices at once, so that each axis is fetched once.
template <u32 Count>
INLINE void locate(const Tile& p, AxisRange range, u32 (&indices)[Count], Offsets (&at)[Count]) {
#pragma unroll 1
  for (u32 a = range.begin; a < range.end; a++) {
    const TileAxis& axis = p.axes[a];
#pragma unroll
    for (u32 i = 0; i < Count; i++) {
      const u32 digit = axis.size.peel(indices[i]);
      at[i].memory += digit * axis.memoryStride;
      at[i].image += i32(digit) * axis.imageStride;
    }
  }
}

INLINE Offsets locate(const Tile& p, AxisRange range, u32 index) {
  u32 indices[] = {index};
  Offsets at[1] = {};
  locate(p, range, indices, at);
  return at[0];
}

// Reads a pack that hangs over an end of the source, whose allocation may stop there.
template <int Width, int Count>
OUTLINE Pack loadOverhanging(const char* src, i64 start, i64 length) {
  Pack pack = {};
#pragma unroll
  for (int i = 0; i < Count; i++) {
    if (u64(start + i) < u64(length))
      insert<Width>(pack, i, load<Width>(src + (start + i) * Width));
  }
  return pack;
}

// Casts a pack and stores the parts that touch its run. It lies `inRun` elements into the run.
template <class Op>
INLINE void deposit(const Tile& p, const Pack& pack, i32 inRun, char* target) {
  constexpr u32 kStep = kPerDeposit<Op>;
  constexpr int kBytes = kStep * Op::kDstWidth;
  const Pack cast = Op::apply(pack, p.dtypes);
#pragma unroll
  for (u32 i = 0; i < Op::kCount / kStep; i++) {
    const u32 last = inRun + (i + 1) * kStep - 1;
    if (last < p.runLength + kStep - 1)
      store<kBytes>(target + i * kBytes, extract<kBytes>(cast, i));
  }
}

template <class Op>
INLINE void fillImage(const Tile& p, i64 tileStart, char* image) {
  constexpr int kWidth = Op::kSrcWidth;
  constexpr u32 kCount = Op::kCount;
  const u32 srcPhase = u32(u64(p.src) / kWidth);

#pragma unroll 1
  for (u32 first = threadIdx.x; first < p.packs; first += kPacksInFlight * kThreads) {
    u32 runs[kPacksInFlight];
    i32 inRun[kPacksInFlight];
    Offsets at[kPacksInFlight];
#pragma unroll
    for (u32 i = 0; i < kPacksInFlight; i++) {
      runs[i] = first + i * kThreads;
      inRun[i] = p.packsPerRun.peel(runs[i]) * kCount;
      at[i] = {tileStart, 0};
    }
    locate(p, p.runAxes, runs, at);

    Pack packs[kPacksInFlight] = {};
#pragma unroll
    for (u32 i = 0; i < kPacksInFlight; i++) {
      inRun[i] -= (srcPhase + u32(at[i].memory)) % kCount;
      if (first + i * kThreads >= p.packs) inRun[i] = p.runLength + kCount;
      if (inRun[i] >= i32(p.runLength)) continue;
      const i64 start = at[i].memory + inRun[i];
      packs[i] = start >= 0 && start + kCount <= p.srcLength
                     ? load<kCount * kWidth>(p.src + start * kWidth)
                     : loadOverhanging<kWidth, kCount>(p.src, start, p.srcLength);
    }
#pragma unroll
    for (u32 i = 0; i < kPacksInFlight; i++) {
      if (inRun[i] >= i32(p.runLength)) continue;
      deposit<Op>(p, packs[i], inRun[i], image + (at[i].image + inRun[i]) * Op::kDstWidth);
    }
  }
}

INLINE void fillTables(const Tile& p, Shared& shared) {
  if (threadIdx.x < p.rows) {
    u32 row = threadIdx.x;
    const u32 start = p.folded.peel(row);
    const Offsets at = locate(p, p.rowAxes, row);
    shared.rowInMemory[threadIdx.x] = at.memory + start * p.folded.dstStride;
    shared.rowInImage[threadIdx.x] = i16(at.image + start * p.folded.srcStride);
  }
  if (p.mode != StoreMode::kRagged) return;
#pragma unroll 1
  for (u32 column = threadIdx.x; column < p.columns; column += kThreads) {
    shared.columnInImage[column] = i16(locate(p, p.columnAxes, column).image);
  }
}

// Collects a slot's `Count` elements from the image. Were all threads to take them in one order,
// those 32 / Count apart would meet in one bank, so each such group starts at another element.
template <int Width, u32 Count>
struct Gather {
  const u32 turn = threadIdx.x * Count / 32 % Count;
  i32 inImage[Count];

  // Which of the slot's elements `inImage[i]` must point at.
  INLINE u32 element(u32 i) const { return (i + turn) % Count; }

  INLINE Pack from(const char* row) const {
    Pack pack = {};
#pragma unroll
    for (u32 i = 0; i < Count; i++) insert<Width>(pack, i, load<Width>(row + inImage[i]));
    if constexpr (Count > 1)
      pack.words[0] = __funnelshift_l(pack.words[0], pack.words[0], turn * Width * 8);
    return pack;
  }
};

template <int Width, u32 Count>
INLINE void storeAligned(const Tile& p, const Shared& shared, const char* image, char* dst) {
  u32 row = threadIdx.x;
  const u32 column = p.slots.peel(row) * Count;
  if (row >= p.rowsAtOnce) return;

  Gather<Width, Count> gather;
  u32 columns[Count];
  Offsets at[Count] = {};
#pragma unroll
  for (u32 i = 0; i < Count; i++) columns[i] = column + gather.element(i);
  locate(p, p.columnAxes, columns, at);
#pragma unroll
  for (u32 i = 0; i < Count; i++) gather.inImage[i] = at[i].image;
  dst += Count > 1 ? column * Width : at[0].memory;

#pragma unroll 2
  for (; row < p.rows; row += p.rowsAtOnce) {
    store<Width * Count>(dst + shared.rowInMemory[row],
                         gather.from(image + shared.rowInImage[row]));
  }
}

// Stores the whole words of each row. The slots turn with the row's address, so that neighbouring
// threads fill whole sectors.
template <int Width>
INLINE void storeRaggedWords(const Tile& p, const Shared& shared, const char* image, char* dst) {
  constexpr u32 kCount = kPerWord<Width>;
  u32 row = threadIdx.x;
  const u32 slot = p.slots.peel(row);
  if (row >= p.rowsAtOnce) return;

  Gather<Width, kCount> gather;
#pragma unroll 1
  for (; row < p.rows; row += p.rowsAtOnce) {
    char* const start = dst + shared.rowInMemory[row];
    u32 column = slot * kCount + (-u32(u64(start)) & p.alignMask) / Width;
    if (column >= p.slots.value * kCount) column -= p.slots.value * kCount;
    if (column + kCount > p.columns) continue;
#pragma unroll
    for (u32 i = 0; i < kCount; i++)
      gather.inImage[i] = shared.columnInImage[column + gather.element(i)];
    store<Width * kCount>(start + column * Width, gather.from(image + shared.rowInImage[row]));
  }
}

// Stores the elements before each row's first whole word and after its last.
template <int Width>
INLINE void storeRaggedEnds(const Tile& p, const Shared& shared, const char* image, char* dst) {
  constexpr u32 kPerEnd = kPerWord<Width> - 1;
#pragma unroll 1
  for (u32 i = threadIdx.x; i < p.rows * 2 * kPerEnd; i += kThreads) {
    const u32 row = i / (2 * kPerEnd);
    const u32 nth = i % (2 * kPerEnd);
    char* const start = dst + shared.rowInMemory[row];
    const u32 head = -u32(u64(start)) % kWordBytes / Width;
    const u32 column = nth < head ? nth : nth + ((p.columns - head) & ~kPerEnd);
    if (column >= p.columns) continue;
    const char* const element = image + shared.rowInImage[row] + shared.columnInImage[column];
    store<Width>(start + column * Width, load<Width>(element));
  }
}

template <class Op>
INLINE void copyTile(const Tile& p) {
  constexpr int kWidth = Op::kDstWidth;
  __shared__ Shared shared;

  char* dst = p.dst;
  i64 tileStart = p.firstTileStart;
  u32 tile = blockIdx.x;
#pragma unroll 1
  for (u32 a = 0; a < p.gridRank; a++) {
    const u32 start = p.grid[a].peel(tile);
    dst += start * p.grid[a].dstStride;
    tileStart += start * p.grid[a].srcStride;
  }

  char* image = shared.image + (u64(p.src) / Op::kSrcWidth + tileStart) % kPerDeposit<Op> * kWidth;
  fillImage<Op>(p, tileStart, image);
  fillTables(p, shared);
  __syncthreads();

  image += p.imageOrigin;
  if (p.mode == StoreMode::kRagged) {
    storeRaggedWords<kWidth>(p, shared, image, dst);
    if constexpr (kPerWord<kWidth> > 1) storeRaggedEnds<kWidth>(p, shared, image, dst);
  } else if (kPerWord<kWidth> > 1 && p.mode == StoreMode::kWords) {
    storeAligned<kWidth, kPerWord<kWidth>>(p, shared, image, dst);
  } else {
    storeAligned<kWidth, 1>(p, shared, image, dst);
  }
}

#define TILE_KEEP(width) \
  KERNEL(tile_keep_##width, Tile) { copyTile<Keep<width>>(p); }
#define TILE_CAST(dst, src) \
  KERNEL(tile_cast_##src##_to_##dst, Tile) { copyTile<Cast<dst, src>>(p); }

FOR_WIDTHS(TILE_KEEP)
FOR_CASTS(TILE_CAST)
