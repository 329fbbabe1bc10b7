// Writes whole cache lines to memory without first reading them, and without caching them.
#pragma once

#include "simd.h"

namespace ferry {
namespace {

class Streamer {
 public:
  // A write that ends within a line is held back, since the next one often completes that line.
  ALWAYS_INLINE void write(char* dst, const char* src, int64_t nbytes) {
    const bool continues = dst == end_ && nbytes >= kLine;
    if (!continues) flush();
    if (nbytes < kLine) {
      memcpy(dst, src, nbytes);
      return;
    }
    int64_t done = bytesToLineStart(dst);
    if (done > 0 && continues) {
      memcpy(seam_ + kLine, src, kLine);
      streamLine(dst + done - kLine, seam_ + done);
    } else if (done > 0) {
      memcpy(dst, src, done);
    }
    for (; done + kLine <= nbytes; done += kLine) streamLine(dst + done, src + done);
    end_ = dst + nbytes;
    heldBytes_ = nbytes - done;
    if (heldBytes_ > 0) memcpy(seam_, src + nbytes - kLine, kLine);
  }

  // Streamed lines are not ordered with other stores, such as the one that reports a piece done.
  void finish() {
    flush();
#ifdef __x86_64__
    _mm_sfence();
#endif
  }

 private:
  ALWAYS_INLINE void flush() {
    if (heldBytes_ > 0) memcpy(end_ - heldBytes_, seam_ + kLine - heldBytes_, heldBytes_);
    heldBytes_ = 0;
    end_ = nullptr;
  }

  static ALWAYS_INLINE void streamLine(char* dst, const char* src) {
    for (int i = 0; i < kLine; i += kVectorBytes) {
#if defined(__AVX512F__)
      _mm512_stream_si512(reinterpret_cast<__m512i*>(dst + i), load<__m512i>(src + i));
#elif defined(__AVX2__)
      _mm256_stream_si256(reinterpret_cast<__m256i*>(dst + i), load<__m256i>(src + i));
#elif defined(__x86_64__)
      _mm_stream_si128(reinterpret_cast<__m128i*>(dst + i), load<__m128i>(src + i));
#else
      // Arm cores notice whole-line writes by themselves.
      memcpy(dst + i, src + i, kVectorBytes);
#endif
    }
  }

  char* end_ = nullptr;
  int64_t heldBytes_ = 0;
  // The last bytes of one write, then the first bytes of the next.
  char seam_[2 * kLine];
};

}  // namespace
}  // namespace ferry
