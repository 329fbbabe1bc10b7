#include "owned.h"

#include <atomic>
#include <cstdlib>

namespace gpu {
namespace {

std::atomic<bool> exiting{false};

using Hold = std::shared_ptr<void>;

void* take(void* offered) { return new Hold(std::move(*static_cast<Hold*>(offered))); }

void release(void* taken) { delete static_cast<Hold*>(taken); }

}  // namespace

Keeper Offer::of(Hold owned) {
  // Handlers run newest first, and the driver has registered its own by now.
  [[maybe_unused]] static const int registered = std::atexit([] { exiting = true; });
  owned_ = std::move(owned);
  return {reinterpret_cast<std::uintptr_t>(&take), reinterpret_cast<std::uintptr_t>(&release),
          reinterpret_cast<std::uintptr_t>(&owned_)};
}

bool isExiting() { return exiting; }

}  // namespace gpu
