// Runs a copy tile by tile: pack, convert, unpack. src/tiling.ts explains the scheme.
#include "../copy.h"
#include "blocks.h"
#include "casts.h"
#include "cells.h"
#include "scaler.h"
#include "streamer.h"
#include "strided.h"
#include "transpose.h"

namespace ferry {
namespace {

// Far enough ahead to cross into the next page, which processors will not do by themselves.
constexpr int64_t kPrefetchBytes = 4096;
// Numbers converted at a time: few, so that reading, converting and writing overlap.
constexpr int64_t kCastChunk = 256;
constexpr int64_t kStreamChunkBytes = 512;
// Reading ahead fetches gaps too, so it stops where they outweigh the data by this much.
constexpr int64_t kSparsestReadAhead = 4;
constexpr int64_t kWidestElement = 16;
// Shorter rows are converted a tile at a time, and written as cells.
constexpr int64_t kLongRowBytes = 128;
// From this length, `memcpy` repays its start-up.
constexpr int64_t kLongCopyBytes = 4096;

struct Scratch {
  alignas(kLine) char packed[kMaxTileBytes + kLine];
  alignas(kLine) char converted[kMaxTileBytes];
  alignas(kLine) char halfway[kCastChunk * sizeof(double)];
  alignas(kLine) char outgoing[kCastChunk * kWidestElement];
  alignas(kLine) char scaled[kCastChunk * sizeof(float)];
  alignas(kLine) Pair pattern[kLongestPattern];
  Offsets rows;
  Offsets columns;
};

class Tiles {
 public:
  Tiles(const Copy& copy, Scratch& scratch)
      : copy_(copy),
        scratch_(scratch),
        firstCast_(Casts::kLoops[copy.conversion.from][copy.conversion.via]),
        lastCast_(Casts::kLoops[copy.conversion.via][copy.conversion.to]),
        scales_(copy.scaling.along != Along::kNothing),
        converts_(lastCast_ || scales_),
        scaler_(copy.scaling, scratch.pattern),
        rows_(copy, copy.rows, &scratch.rows, 0),
        columns_(copy, copy.columns, needsColumnOffsets(copy) ? &scratch.columns : nullptr,
                 kSpareOffsets) {}

  void run(int64_t begin, int64_t end) {
    int64_t column = 0, row = 0, outer = 0;
    if (begin > 0) {
      const int64_t across = blockCount(copy_.columns), down = blockCount(copy_.rows);
      column = begin % across * copy_.columns.block;
      row = begin / across % down * copy_.rows.block;
      outer = begin / across / down;
    }
    Odometer position(copy_, copy_.outer, outer);
    for (int64_t tile = begin; tile < end; tile++) {
      rows_.moveTo(row);
      columns_.moveTo(column);
      if (scales_) scaler_.startTile(column * copy_.cell, row, outer, rowLength());
      copyTile(copy_.dst + (position.dst + rows_.dst + columns_.dst),
               copy_.src + (position.src + rows_.src + columns_.src));
      if ((column += copy_.columns.block) < copy_.columns.size) continue;
      column = 0;
      if ((row += copy_.rows.block) < copy_.rows.size) continue;
      row = 0;
      outer++;
      position.advance(0);
    }
    if (copy_.streaming) streamer_.finish();
  }

 private:
  static int64_t blockCount(const Axis& axis) { return (axis.size + axis.block - 1) / axis.block; }

  static bool needsColumnOffsets(const Copy& copy) {
    return copy.unpack == Unpack::kScatter ||
           (copy.pack != Pack::kNone && copy.pack != Pack::kStrided &&
            copy.pack != Pack::kDeinterleave);
  }

  int64_t rowLength() const { return columns_.count * copy_.cell; }

  Rows dstRows() const { return {scratch_.rows.dst, 0, copy_.dims[0].dstStride, copy_.distant}; }
  Rows srcRows() const { return {scratch_.rows.src, 0, copy_.dims[0].srcStride, copy_.distant}; }
  Rows packedRows(int64_t width) const { return {nullptr, rowLength() * width, width}; }

  // With no cast and no streaming, strided rows need not stop in a buffer.
  bool movesRowsAsTheyAre() const {
    if (converts_) return false;
    return copy_.unpack == Unpack::kStrided || (copy_.pack == Pack::kStrided && !copy_.streaming);
  }

  void copyTile(char* dst, const char* src) {
    if (movesRowsAsTheyAre()) {
      moveRows(dst, dstRows(), src, srcRows(), rows_.count, columns_.count, copy_.dstWidth,
               packing_);
    } else if (copy_.pack == Pack::kNone && copy_.unpack == Unpack::kStrided) {
      convertRows(scratch_.converted, packedRows(copy_.dstWidth), src, srcRows());
      spread(dst, scratch_.converted);
    } else if (copy_.pack == Pack::kNone) {
      writeRows(dst, src, srcRows());
    } else if (!converts_ && copy_.pack == Pack::kGather && copy_.unpack == Unpack::kScatter) {
      moveCells(dst, src, {scratch_.rows.dst, scratch_.rows.src, rows_.count},
                {scratch_.columns.dst, scratch_.columns.src, columns_.count},
                copy_.cell * copy_.dstWidth, copy_.distant);
    } else if (packsInPlace()) {
      pack(dst, rowsInPlace(), src);
    } else {
      pack(scratch_.packed, denseRows(), src);
      if (copy_.streaming && copy_.pack != Pack::kTranspose) guessNextTile(src);
      unpack(dst, scratch_.packed);
    }
  }

  // Where tiles follow each other closely in the source, the next is fetched while this is written.
  void guessNextTile(const char* src) {
    const int64_t count = rows_.count * rowLength();
    const int64_t step = reinterpret_cast<intptr_t>(src) - reinterpret_cast<intptr_t>(lastTile_);
    const bool isClose = step > 0 && step <= kSparsestReadAhead * count * copy_.srcWidth;
    lastTile_ = src;
    readAhead_ = step;
    readAheadPerElement_ = isClose ? (step + count / 2) / count : 0;
  }

  bool packsInPlace() const {
    const bool spills = copy_.pack == Pack::kTranspose && rowLength() * copy_.srcWidth < kLaneBytes;
    const bool fits = copy_.unpack == Unpack::kDense || copy_.direct;
    return fits && !converts_ && !copy_.streaming && !spills;
  }

  Side denseRows() const { return {scratch_.rows.src, rows_.count, rowLength() * copy_.srcWidth}; }

  Side rowsInPlace() const {
    if (copy_.unpack == Unpack::kDense) return denseRows();
    const int64_t* starts = copy_.rows.rank > 1 ? scratch_.rows.dst : nullptr;
    return {scratch_.rows.src, rows_.count, copy_.dims[copy_.rows.firstDim].dstStride, starts};
  }

  void pack(char* tile, Side rows, const char* src) {
    const int64_t cellBytes = copy_.cell * copy_.srcWidth;
    const Side columns{scratch_.columns.src, columns_.count, cellBytes};
    // A tile holds whole runs, or part of the only one.
    const int64_t run = min(copy_.rowRun, rows.count);
    switch (copy_.pack) {
      case Pack::kNone:
        return;
      case Pack::kStrided:
        return moveRows(tile, packedRows(cellBytes), src, srcRows(), rows.count, columns.count,
                        cellBytes, packing_);
      case Pack::kGather:
        return gather(tile, src, rows, columns, copy_.distant);
      case Pack::kDeinterleave:
        return deinterleave(tile, src, columns, rows.count);
      case Pack::kInterleave:
        for (int64_t row = 0; row < rows.count; row += run) {
          interleave(tile + row * rows.pitch, src + rows.offsets[row], columns, run);
        }
        return;
      case Pack::kTranspose:
        if (run * cellBytes < kLaneBytes) return gather(tile, src, rows, columns, false);
        return transpose(tile, src, columns, rows, run, kLine / cellBytes);
    }
  }

  void unpack(char* dst, const char* tile) {
    const int64_t count = rows_.count * rowLength();
    const int64_t rowBytes = rowLength() * copy_.dstWidth;
    if (copy_.unpack == Unpack::kDense) return writeRun(dst, tile, count);
    if (copy_.unpack == Unpack::kStrided) return spread(dst, converted(tile, count));
    const bool castsVectors =
        converts_ && rowLength() * min(copy_.srcWidth, copy_.dstWidth) >= kLine;
    if (copy_.unpack == Unpack::kRows && (rowBytes >= kLongRowBytes || castsVectors)) {
      return writeRows(dst, tile, packedRows(copy_.srcWidth));
    }
    tile = converted(tile, count);
    const Side rows{scratch_.rows.dst, rows_.count, rowBytes};
    if (copy_.unpack == Unpack::kRows) {
      const int64_t origin = 0;
      return scatter(dst, tile, {&origin, 1, 0}, rows);
    }
    scatter(dst, tile, rows, {scratch_.columns.dst, columns_.count, copy_.cell * copy_.dstWidth});
  }

  void spread(char* dst, const char* tile) {
    const int64_t width = copy_.dstWidth;
    moveRows(dst, dstRows(), tile, packedRows(width), rows_.count, columns_.count, width,
             unpacking_);
  }

  // A cast in steps reads in bursts, between which the processor stops fetching ahead.
  bool castsFromMemory() const {
    return copy_.distant && copy_.pack == Pack::kNone && (firstCast_ || scales_);
  }

  void writeRows(char* dst, const char* src, Rows from) {
    if (!copy_.streaming && !castsFromMemory()) return convertRows(dst, dstRows(), src, from);
    forEachRow(dst, dstRows(), src, from, rows_.count, rowLength(),
               [this](char* out, const char* in) { writeRun(out, in, rowLength()); });
  }

  // Chooses the loop once, since a row may take only a few cycles.
  void convertRows(char* dst, Rows to, const char* src, Rows from) {
    const int64_t count = rowLength();
    const int64_t nbytes = count * copy_.dstWidth;
    const auto eachRow = [=, rows = rows_.count](auto move) {
      forEachRow(dst, to, src, from, rows, count, move);
    };
    if (!converts_ && nbytes >= kLine && nbytes < kLongCopyBytes) {
      eachRow([=](char* out, const char* in) { copyVectors(out, in, nbytes); });
    } else if (lastCast_ && !firstCast_ && !scales_) {
      eachRow([count, cast = lastCast_](char* out, const char* in) { cast(out, in, count); });
    } else {
      eachRow([this, count](char* out, const char* in) { convertRun(out, in, count); });
    }
  }

  void writeRun(char* dst, const char* src, int64_t count) {
    const int64_t width = copy_.dstWidth;
    if (!copy_.streaming && !castsFromMemory()) return convertRun(dst, src, count);
    const bool readsAhead = converts_ || readAheadPerElement_ > 0;
    if (!readsAhead) return streamer_.write(dst, src, count * width);
    const int64_t longest = converts_ ? kCastChunk : kStreamChunkBytes / width;
    for (int64_t done = 0; done < count; done += longest) {
      const int64_t chunk = min(longest, count - done);
      const char* in = src + done * copy_.srcWidth;
      readAhead(in, chunk);
      char* out = dst + done * width;
      if (converts_) convertRun(copy_.streaming ? scratch_.outgoing : out, in, chunk);
      if (copy_.streaming) streamer_.write(out, converts_ ? scratch_.outgoing : in, chunk * width);
    }
  }

  void readAhead(const char* in, int64_t count) {
    if (copy_.pack == Pack::kNone) return prefetchRange(in, kPrefetchBytes, count * copy_.srcWidth);
    prefetchRange(lastTile_, readAhead_, count * readAheadPerElement_);
    readAhead_ += count * readAheadPerElement_;
  }

  const char* converted(const char* src, int64_t count) {
    if (!converts_) return src;
    convertRun(scratch_.converted, src, count);
    return scratch_.converted;
  }

  void convertRun(char* dst, const char* src, int64_t count) {
    if (scales_) {
      scaleRun(dst, src, count);
    } else if (!lastCast_) {
      memcpy(dst, src, count * copy_.dstWidth);
    } else if (!firstCast_) {
      lastCast_(dst, src, count);
    } else {
      for (int64_t done = 0; done < count; done += kCastChunk) {
        const int64_t chunk = min(kCastChunk, count - done);
        firstCast_(scratch_.halfway, src + done * copy_.srcWidth, chunk);
        lastCast_(dst + done * copy_.dstWidth, scratch_.halfway, chunk);
      }
    }
  }

  void scaleRun(char* dst, const char* src, int64_t count) {
    for (int64_t done = 0; done < count; done += kCastChunk) {
      const int64_t chunk = min(kCastChunk, count - done);
      const char* in = src + done * copy_.srcWidth;
      char* out = dst + done * copy_.dstWidth;
      if (firstCast_) firstCast_(scratch_.halfway, in, chunk);
      scaler_.apply(lastCast_ ? scratch_.scaled : out, firstCast_ ? scratch_.halfway : in, chunk);
      if (lastCast_) lastCast_(out, scratch_.scaled, chunk);
    }
  }

  const Copy& copy_;
  Scratch& scratch_;
  // Null where the conversion has no such step.
  const CastLoop firstCast_;
  const CastLoop lastCast_;
  const bool scales_;
  const bool converts_;
  Scaler scaler_;
  Block rows_;
  Block columns_;
  Shuffle packing_;
  Shuffle unpacking_;
  Streamer streamer_;
  const char* lastTile_ = nullptr;
  // In bytes from `lastTile_`.
  int64_t readAhead_ = 0;
  int64_t readAheadPerElement_ = 0;
};

}  // namespace

namespace INSTRUCTION_SET {

void copyTiles(const Copy& copy, void* scratch, int64_t begin, int64_t end) {
  static_assert(sizeof(Scratch) <= kScratchBytes);
  Tiles(copy, *static_cast<Scratch*>(scratch)).run(begin, end);
}

}  // namespace INSTRUCTION_SET
}  // namespace ferry
