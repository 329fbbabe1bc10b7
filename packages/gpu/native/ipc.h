// Device memory between processes.
#pragma once

#include "owned.h"

namespace gpu {

Blob exportMemory(const Context* context, DeviceAddress segment);

/** The address, the size, and then a keeper whose end closes the memory. */
std::vector<std::uintptr_t> openMemory(const Context* context, const Blob& handle, unsigned flags,
                                       Offer& offer);

}  // namespace gpu
