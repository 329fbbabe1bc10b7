#include "exit-guard.h"

#ifdef __linux__

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <set>

namespace gpu {
namespace {

/** For `dl_iterate_phdr`: acts on the library that `dladdr` described as `wanted`. */
int resetThreadLocals(dl_phdr_info* library, size_t, void* wanted) {
  if (std::strcmp(library->dlpi_name, static_cast<Dl_info*>(wanted)->dli_fname) != 0) return 0;
  // Null if this thread has never used them.
  auto* block = static_cast<char*>(library->dlpi_tls_data);
  for (size_t i = 0; block && i < library->dlpi_phnum; i++) {
    const auto& image = library->dlpi_phdr[i];
    if (image.p_type != PT_TLS) continue;
    std::memcpy(block, reinterpret_cast<void*>(library->dlpi_addr + image.p_vaddr), image.p_filesz);
    std::memset(block + image.p_filesz, 0, image.p_memsz - image.p_filesz);
  }
  return 1;
}

void renewThreadState(void* driver) {
  const auto& getVersion = static_cast<const Driver*>(driver)->getVersion;
  Dl_info library;
  if (dladdr(getVersion.address(), &library)) dl_iterate_phdr(resetThreadLocals, &library);
  int version = 0;
  getVersion.attempt(&version);
}

}  // namespace

void guardExit(const Driver* driver) {
  static auto& mutex = *new std::mutex;
  static auto& guarded = *new std::set<const Driver*>;
  // Handlers run newest first, so ours must be newer than those that the first call registers.
  driver->version();
  std::lock_guard lock(mutex);
  if (guarded.insert(driver).second) {
    abi::__cxa_atexit(renewThreadState, const_cast<Driver*>(driver), nullptr);
  }
}

}  // namespace gpu

#else

void gpu::guardExit(const Driver*) {}

#endif
