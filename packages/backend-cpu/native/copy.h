// A copy as src/tiling.ts lays it out. The loops include this file, so it defines no functions:
// see Note [One source, several instruction sets].
#pragma once

#include <cstdint>

namespace ferry {

// src/tiling.ts has the same limits and lists, and says what each entry means.
constexpr int kMaxDims = 32;
constexpr int64_t kMaxBlock = 2048;
constexpr int64_t kMaxTileBytes = 256 << 10;
enum class Pack { kNone, kStrided, kGather, kTranspose, kInterleave, kDeinterleave };
enum class Unpack { kDense, kRows, kStrided, kScatter };
enum class Along { kNothing, kColumns, kRows, kOuter };

// What each thread keeps for its tiles and their offsets.
constexpr int64_t kScratchBytes = 2 * kMaxTileBytes + (96 << 10);

// Strides are in bytes.
struct Dim {
  int64_t size;
  int64_t dstStride;
  int64_t srcStride;
};

// Some of a copy's dimensions, innermost first, counted through as one and cut into blocks.
struct Axis {
  int firstDim;
  int rank;
  int64_t size;
  int64_t block;
};

// The types are indices into the list in loops/casts.h.
struct Conversion {
  int from;
  // Equal to `from` when there is one step, and to `to` as well when there is none. With a
  // scale it is float32, in which the arithmetic is done.
  int via;
  int to;
};

struct Pair {
  float scale;
  float bias;
};

// Step `i` of an axis has the pair `i / repeat % count`. Along the columns, each element is a step.
struct Scaling {
  Along along;
  int64_t repeat;
  int64_t count;
  const Pair* pairs;
};

struct Copy {
  char* dst;
  const char* src;
  int instructionSet;
  bool streaming;
  // The source is too large to be in the cache, so the loops fetch it ahead.
  bool distant;
  // A gather or a transpose writes its rows straight to the destination, if nothing converts them.
  bool direct;
  Conversion conversion;
  int64_t dstWidth;
  int64_t srcWidth;
  Pack pack;
  Unpack unpack;
  int64_t cell;
  int64_t rowRun;
  Scaling scaling;
  Axis columns;
  Axis rows;
  Axis outer;
  Dim dims[kMaxDims];
};

// Reads the numbers that src/copy.ts wrote.
void decodeCopy(const double* numbers, Copy& copy);

// Copies the tiles [begin, end). Columns count fastest, then rows.
void copyTiles(const Copy& copy, int64_t begin, int64_t end);

// How many of the instruction sets baseline, AVX2 and AVX-512 this processor runs.
int countInstructionSets();

}  // namespace ferry
