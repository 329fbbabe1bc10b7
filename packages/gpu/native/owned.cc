#include "owned.h"

#include <atomic>
#include <cstdlib>

namespace gpu {
namespace {

std::atomic<bool> exiting{false};

void release(void* owned) { delete static_cast<std::shared_ptr<void>*>(owned); }

}  // namespace

Keeper keeperOf(std::shared_ptr<void> owned) {
  // Handlers run newest first, and the driver has registered its own by now.
  [[maybe_unused]] static const int registered = std::atexit([] { exiting = true; });
  return {reinterpret_cast<std::uintptr_t>(&release),
          reinterpret_cast<std::uintptr_t>(new std::shared_ptr<void>(std::move(owned)))};
}

bool isExiting() { return exiting; }

}  // namespace gpu
