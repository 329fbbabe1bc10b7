// What the shim must know about CUDA when it is compiled. The rest is in src/vendor.ts.
#pragma once

#include <cstdint>

namespace gpu {

using DeviceAddress = std::uint64_t;
using ContextHandle = struct OpaqueContext*;

/** The status of a query whose work has not finished. */
constexpr int kNotReady = 600;

}  // namespace gpu
