#include "ipc.h"

namespace gpu {

Blob exportMemory(const Context* context, DeviceAddress segment) {
  IpcHandle handle{};
  context->call(context->driver.exportMemory, &handle, segment);
  return {std::string(handle.bytes, sizeof handle.bytes)};
}

std::vector<std::uintptr_t> openMemory(const Context* context, const Blob& given, unsigned flags,
                                       Offer& offer) {
  IpcHandle handle{};
  given.bytes.copy(handle.bytes, sizeof handle.bytes);
  DeviceAddress address{};
  context->call(context->driver.openMemory, &address, handle, flags);
  const auto owned =
      std::make_shared<Owned<DeviceAddress>>(*context, address, &Driver::closeMemory);
  DeviceAddress base{};
  size_t nbytes = 0;
  context->call(context->driver.getRange, &base, &nbytes, address);
  const auto first = reinterpret_cast<std::uintptr_t>(address);
  auto opened = owned->keep(offer);
  opened.insert(opened.begin(), {first, reinterpret_cast<std::uintptr_t>(base) + nbytes - first});
  return opened;
}

}  // namespace gpu
