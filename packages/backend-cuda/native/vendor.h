// What the shim must know about CUDA when it is compiled. The rest is in src/vendor.ts.
#pragma once

namespace gpu {

using ContextHandle = struct OpaqueContext*;

/** The status of a query whose work has not finished. */
constexpr int kNotReady = 600;

}  // namespace gpu
