// What the shim must know about HIP when it is compiled. The rest is in src/vendor.ts.
#pragma once

namespace gpu {

using DeviceAddress = void*;

/** HIP's contexts are deprecated. A thread has a current device, known by its number. */
using ContextHandle = int;

/** The status of a query whose work has not finished. */
constexpr int kNotReady = 600;

}  // namespace gpu
