// The driver's functions for memory and copies. Device memory is host memory between guard pages.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "machine.h"

namespace {

constexpr unsigned kPortable = 1;
constexpr int kPoison = 0xCD;
// Beyond this, poisoning would commit memory that a test may never touch.
constexpr size_t kMostPoisonedBytes = 4 << 20;

const size_t pageBytes = sysconf(_SC_PAGESIZE);

size_t roundUp(size_t nbytes, size_t unit) { return (nbytes + unit - 1) / unit * unit; }
char* toPointer(Address address) { return reinterpret_cast<char*>(address); }
Address toAddress(const void* pointer) { return reinterpret_cast<Address>(pointer); }

size_t freeBytes(Machine& m) {
  size_t free = m.settings["memory"];
  for (const auto& [address, block] : m.allocations) {
    if (block.context->device == m.currentContext().device) free -= block.nbytes;
  }
  return free;
}

bool overlapsPin(const Machine& m, Address address, size_t nbytes) {
  const auto next = m.pins.lower_bound(address);
  return findBlock(m.pins, address) || (next != m.pins.end() && next->first < address + nbytes);
}

bool holds(const Blocks::value_type* block, Address address, size_t nbytes) {
  return block && address + nbytes <= block->first + block->second.nbytes;
}

void checkDeviceRange(Machine& m, Address address, size_t nbytes, const Context* owner) {
  const auto* block = findBlock(m.allocations, address);
  if (!holds(block, address, nbytes)) m.refuse(kInvalidValue, "out of bounds on the device");
  if (block->second.context != owner) m.refuse(kInvalidValue, "the memory is of another context");
}

void checkHostRange(Machine& m, Address address, size_t nbytes) {
  if (holds(findBlock(m.pins, address), address, nbytes)) return;
  if (overlapsPin(m, address, nbytes)) m.refuse(kInvalidValue, "the memory is only partly pinned");
  m.calls["pageable copy"]++;
}

void enqueueCopy(Machine& m, Address dst, Address src, size_t nbytes, void* stream) {
  if (nbytes == 0) m.refuse(kInvalidValue, "an empty copy");
  if (dst < src + nbytes && src < dst + nbytes) m.refuse(kInvalidValue, "an overlapping copy");
  m.enqueue(stream, {[=] { std::memcpy(toPointer(dst), toPointer(src), nbytes); }, {dst, src}});
}

}  // namespace

EXPORT int cuMemAlloc_v2(Address* address, size_t nbytes) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    if (nbytes == 0) m.refuse(kInvalidValue, "an empty allocation");
    if (nbytes > freeBytes(m)) throw kOutOfMemory;
    const size_t usable = roundUp(nbytes, pageBytes);
    void* mapping = mmap(nullptr, usable + 2 * pageBytes, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) throw kOutOfMemory;
    const Address first = toAddress(mapping) + pageBytes;
    mprotect(toPointer(first), usable, PROT_READ | PROT_WRITE);
    // It ends at the guard page, so that a kernel cannot overrun it unseen.
    *address = first + usable - roundUp(nbytes, 256);
    std::memset(toPointer(*address), kPoison, std::min(nbytes, kMostPoisonedBytes));
    m.allocations[*address] = {nbytes, &m.currentContext()};
  });
}

EXPORT int cuMemFree_v2(Address address) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    const auto block = m.allocations.find(address);
    if (block == m.allocations.end()) m.refuse(kInvalidValue, "no such allocation");
    if (block->second.opened) m.refuse(kInvalidValue, "the memory is another process's");
    checkDeviceRange(m, address, 1, &m.currentContext());
    m.expectUnused(*block);
    if (block->second.file >= 0) close(block->second.file);
    munmap(toPointer(address - address % pageBytes - pageBytes),
           roundUp(block->second.nbytes, pageBytes) + 2 * pageBytes);
    m.allocations.erase(block);
  });
}

EXPORT int cuMemGetInfo_v2(size_t* free, size_t* total) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    *free = freeBytes(m);
    *total = m.settings["memory"];
  });
}

EXPORT int cuMemHostRegister_v2(void* memory, size_t nbytes, unsigned flags) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    if (flags != kPortable) m.refuse(kInvalidValue, "pinned for one context only");
    if (overlapsPin(m, toAddress(memory), nbytes)) throw kAlreadyRegistered;
    m.pins[toAddress(memory)] = {nbytes, &m.currentContext()};
  });
}

EXPORT int cuMemHostUnregister(void* memory) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    const auto block = m.pins.find(toAddress(memory));
    if (block == m.pins.end()) m.refuse(kNotRegistered, "the memory is not pinned");
    if (msync(toPointer(block->first - block->first % pageBytes), 1, MS_ASYNC) != 0) {
      m.note("the memory was unmapped while it was pinned");
    }
    m.expectUnused(*block);
    m.pins.erase(block);
  });
}

EXPORT int cuMemcpyHtoDAsync_v2(Address dst, const void* src, size_t nbytes, void* stream) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    checkDeviceRange(m, dst, nbytes, &m.currentContext());
    checkHostRange(m, toAddress(src), nbytes);
    enqueueCopy(m, dst, toAddress(src), nbytes, stream);
  });
}

EXPORT int cuMemcpyDtoHAsync_v2(void* dst, Address src, size_t nbytes, void* stream) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    checkHostRange(m, toAddress(dst), nbytes);
    checkDeviceRange(m, src, nbytes, &m.currentContext());
    enqueueCopy(m, toAddress(dst), src, nbytes, stream);
  });
}

EXPORT int cuMemcpyDtoDAsync_v2(Address dst, Address src, size_t nbytes, void* stream) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    for (Address side : {dst, src}) checkDeviceRange(m, side, nbytes, &m.currentContext());
    enqueueCopy(m, dst, src, nbytes, stream);
  });
}

EXPORT int cuMemcpyPeerAsync(Address dst, Context* dstContext, Address src, Context* srcContext,
                             size_t nbytes, void* stream) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    checkDeviceRange(m, dst, nbytes, dstContext);
    checkDeviceRange(m, src, nbytes, srcContext);
    enqueueCopy(m, dst, src, nbytes, stream);
  });
}
