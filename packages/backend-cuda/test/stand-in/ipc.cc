// The driver's functions for IPC. An exported allocation moves into a memory file, which another
// process maps by way of /proc.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "machine.h"

struct IpcHandle {
  pid_t process;
  int file;
  size_t nbytes;
  char unused[48];
};

namespace {

constexpr unsigned kLazyPeerAccess = 1;
constexpr size_t kIpcPage = 2 << 20;
constexpr int kReadWrite = PROT_READ | PROT_WRITE;

}  // namespace

EXPORT int cuIpcGetMemHandle(IpcHandle* handle, Address address) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    const auto found = m.allocations.find(address);
    if (found == m.allocations.end()) m.refuse(kInvalidValue, "not the start of an allocation");
    Block& block = found->second;
    if (block.nbytes % kIpcPage != 0) m.refuse(kInvalidValue, "it shares a page with others");
    if (block.file < 0) {
      void* memory = reinterpret_cast<void*>(address);
      block.file = memfd_create("stand-in", MFD_CLOEXEC);
      if (write(block.file, memory, block.nbytes) != ssize_t(block.nbytes)) throw kOutOfMemory;
      mmap(memory, block.nbytes, kReadWrite, MAP_SHARED | MAP_FIXED, block.file, 0);
    }
    *handle = {getpid(), block.file, block.nbytes, {}};
  });
}

EXPORT int cuIpcOpenMemHandle_v2(Address* address, IpcHandle handle, unsigned flags) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    if (flags != kLazyPeerAccess) m.refuse(kInvalidValue, "unknown flags");
    if (handle.process == getpid()) throw kInvalidContext;
    const auto path =
        "/proc/" + std::to_string(handle.process) + "/fd/" + std::to_string(handle.file);
    const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
    if (file < 0) throw kInvalidHandle;
    void* memory = mmap(nullptr, handle.nbytes, kReadWrite, MAP_SHARED, file, 0);
    close(file);
    if (memory == MAP_FAILED) throw kInvalidHandle;
    *address = reinterpret_cast<Address>(memory);
    m.allocations[*address] = {handle.nbytes, &m.currentContext(), -1, true};
  });
}

EXPORT int cuIpcCloseMemHandle(Address address) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    const auto block = m.allocations.find(address);
    if (block == m.allocations.end() || !block->second.opened) {
      m.refuse(kInvalidValue, "no such opened memory");
    }
    m.expectUnused(*block);
    munmap(reinterpret_cast<void*>(address), block->second.nbytes);
    m.allocations.erase(block);
  });
}

EXPORT int cuMemGetAddressRange_v2(Address* base, size_t* nbytes, Address address) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    const auto* block = findBlock(m.allocations, address);
    if (!block) throw kNotFound;
    *base = block->first;
    *nbytes = block->second.nbytes;
  });
}
