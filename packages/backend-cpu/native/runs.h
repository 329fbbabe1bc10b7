// Many flat copies, counted through as one range of bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace ferry {

// As src/runs.ts writes it. `end` counts the bytes of this run and of all before it.
struct Run {
  double dst;
  double src;
  double end;
};

// Copies the bytes [begin, end) of the runs.
inline void copyRuns(const Run* runs, int64_t count, int64_t begin, int64_t end) {
  const auto at = [](double address) { return reinterpret_cast<char*>(int64_t(address)); };
  const Run* run =
      std::partition_point(runs, runs + count, [=](const Run& run) { return run.end <= begin; });
  for (; begin < end; run++) {
    const int64_t skipped = begin - (run == runs ? 0 : int64_t(run[-1].end));
    const int64_t nbytes = std::min(int64_t(run->end), end) - begin;
    if (nbytes > 0) std::memcpy(at(run->dst) + skipped, at(run->src) + skipped, nbytes);
    begin += nbytes;
  }
}

}  // namespace ferry
