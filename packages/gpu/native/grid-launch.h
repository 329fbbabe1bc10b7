// The launch of a user's kernel, whose every size and argument TypeScript has written to memory.
#pragma once

#include <array>

#include "driver.h"

namespace gpu {

class GridLaunch {
 public:
  static constexpr size_t kMaxArguments = 128;

  /** Written by src/user-kernels/launch.ts. Each argument starts a slot, however wide it is. */
  struct Request {
    std::uint32_t grid[3];
    std::uint32_t block[3];
    std::uint32_t sharedBytes;
    std::uint64_t slots[kMaxArguments];
  };

  explicit GridLaunch(void* request) : request_(*static_cast<Request*>(request)) {
    for (size_t i = 0; i < kMaxArguments; i++) arguments_[i] = &request_.slots[i];
  }

  void start(const Context& context, KernelHandle kernel, StreamHandle stream) {
    const auto& [grid, block, sharedBytes, slots] = request_;
    context.call(context.driver.launch, kernel, grid[0], grid[1], grid[2], block[0], block[1],
                 block[2], sharedBytes, stream, arguments_.data(), nullptr);
  }

 private:
  Request& request_;
  std::array<void*, kMaxArguments> arguments_;
};

}  // namespace gpu
