#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "pool.h"

namespace ferry {

// Maps memory and counts it against one limit. It must outlive every segment.
class Memory {
 public:
  // Unmapped when its last holder lets go, on any thread.
  using Segment = std::shared_ptr<char>;

  Memory(Pool& pool, int64_t limit) : limit(limit), pool_(pool) {}

  // Null past the limit, or when the system has no room.
  Segment allocate(int64_t nbytes);
  int64_t used() const { return used_; }

  std::atomic<int64_t> limit;

 private:
  bool reserve(int64_t nbytes);
  void release(char* address, int64_t nbytes);

  Pool& pool_;
  std::atomic<int64_t> used_{0};
};

// Asks for huge pages wherever whole ones fit in the range.
void adviseHugePages(char* address, int64_t nbytes);

// False if touching the address would take a page fault that has to find memory.
bool isResident(const char* address);

}  // namespace ferry
