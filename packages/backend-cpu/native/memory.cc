#include "memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace ferry {
namespace {

constexpr int64_t kHugePage = 2 << 20;
// Unmapping this much takes up to a millisecond where there are no huge pages.
constexpr int64_t kUnmapPiece = 16 << 20;
const int64_t kPage = sysconf(_SC_PAGESIZE);

int64_t roundUp(int64_t value, int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

char* alignUp(char* address, int64_t alignment) {
  return reinterpret_cast<char*>(roundUp(reinterpret_cast<intptr_t>(address), alignment));
}

int64_t mappedSize(int64_t nbytes) { return std::max(roundUp(nbytes, kPage), kPage); }

char* map(int64_t size) {
  const int64_t alignment = size >= kHugePage ? kHugePage : kPage;
  const int64_t slack = alignment - kPage;
  void* mapping =
      mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  char* address = alignUp(static_cast<char*>(mapping), alignment);
  const int64_t before = address - static_cast<char*>(mapping);
  if (before > 0) munmap(mapping, before);
  if (before < slack) munmap(address + size, slack - before);
  adviseHugePages(address, size);
#ifdef MADV_DONTFORK
  // Spawning a child would otherwise copy the page tables, and make every page fault again.
  madvise(address, size, MADV_DONTFORK);
#endif
  return address;
}

}  // namespace

Memory::Segment Memory::allocate(int64_t nbytes) {
  if (!reserve(nbytes)) return nullptr;
  char* address = map(mappedSize(nbytes));
  if (address == nullptr) {
    used_ -= nbytes;
    return nullptr;
  }
  return Segment(address, [this, nbytes](char* mapped) { release(mapped, nbytes); });
}

bool Memory::reserve(int64_t nbytes) {
  int64_t used = used_;
  do {
    if (nbytes > limit - used) return false;
  } while (!used_.compare_exchange_weak(used, used + nbytes));
  return true;
}

void Memory::release(char* address, int64_t nbytes) {
  used_ -= nbytes;
  const int64_t size = mappedSize(nbytes);
  const auto unmap = [address](int64_t begin, int64_t end) {
    munmap(address + begin, end - begin);
    return 0;
  };
  if (size <= kUnmapPiece) {
    unmap(0, size);
  } else {
    pool_.detach(pool_.submit({size, 4 * kUnmapPiece, 0}, unmap), [] {});
  }
}

void adviseHugePages([[maybe_unused]] char* address, [[maybe_unused]] int64_t nbytes) {
#ifdef MADV_HUGEPAGE
  char* first = alignUp(address, kHugePage);
  const int64_t pages = (address + nbytes - first) / kHugePage;
  if (pages > 0) madvise(first, pages * kHugePage, MADV_HUGEPAGE);
#endif
}

bool isResident(const char* address) {
#ifdef __APPLE__
  char state = 1;
#else
  unsigned char state = 1;
#endif
  mincore(reinterpret_cast<void*>(reinterpret_cast<intptr_t>(address) / kPage * kPage), 1, &state);
  return state & 1;
}

}  // namespace ferry
