#include "driver.h"

namespace gpu {
namespace {

/** For calls that answer through their first parameter. */
template <class Answer, class... Parameters, class... Arguments>
Answer ask(const Library::Function<Status(Answer*, Parameters...)>& function,
           Arguments... arguments) {
  Answer answer{};
  function(&answer, arguments...);
  return answer;
}

template <class Handle>
Handle makeContext(const Driver& driver, int device, bool primary) {
  if constexpr (std::is_pointer_v<Handle>) {
    if (primary) return ask(driver.retainPrimaryContext, device);
    const auto handle = ask(driver.pushNewContext, 0u, device);
    ask(driver.popContext);
    return handle;
  } else {
    return device;
  }
}

}  // namespace

int Driver::version() const { return ask(getVersion); }
int Driver::deviceCount() const { return ask(getDeviceCount); }
int Driver::device(int ordinal) const { return ask(getDevice, ordinal); }
size_t Driver::totalMemory(int ordinal) const { return ask(getTotalMemory, device(ordinal)); }

int Driver::attribute(int ordinal, int attribute) const {
  return ask(getAttribute, attribute, device(ordinal));
}

Blob Driver::properties(int ordinal, size_t nbytes) const {
  Blob properties{std::string(nbytes, '\0')};
  if (getProperties) getProperties(properties.bytes.data(), device(ordinal));
  return properties;
}

bool Driver::canAccessPeer(int ordinal, int peer) const {
  return ask(getPeerAbility, device(ordinal), device(peer)) != 0;
}

std::string Driver::deviceName(int ordinal) const {
  char name[256] = {};
  getDeviceName(name, sizeof name - 1, device(ordinal));
  return name;
}

std::vector<std::string> Driver::explain(Status status) const {
  std::vector<std::string> parts;
  for (const auto* function : {&getErrorName, &getErrorText}) {
    const char* text = nullptr;
    if (function->attempt(status, &text) == 0 && text) parts.emplace_back(text);
  }
  return parts;
}

Context* Driver::openContext(int ordinal, int replica) {
  std::unique_lock lock(mutex_);
  auto& slot = contexts_[{ordinal, replica}];
  if (!slot) slot = std::make_unique<Context>(*this);
  Context* context = slot.get();
  // Opening is slow, and must not hold up other devices.
  lock.unlock();
  context->open(device(ordinal), replica == 0);
  return context;
}

void Context::open(int device, bool primary) {
  std::lock_guard lock(openMutex_);
  if (isOpen_) return;
  handle_ = makeContext<ContextHandle>(driver, device, primary);
  isOpen_ = true;
}

ContextHandle Context::enter() const {
  const ContextHandle previous = ask(driver.getContext);
  driver.setContext(handle_);
  return previous;
}

std::vector<size_t> Context::memoryInfo() const {
  size_t free = 0, total = 0;
  call(driver.getMemoryInfo, &free, &total);
  return {free, total};
}

void Context::enablePeerAccess(const Context* peer) const {
  call(driver.enablePeerAccess, peer->handle_, 0u);
}

ModuleHandle Context::loadModule(const Blob& image) {
  std::lock_guard lock(modulesMutex_);
  const auto [entry, isNew] = modulesByImage_.try_emplace(image.bytes);
  if (isNew) {
    // The key is the image that the driver gets, since a lazy loader may read it again later.
    const Status status = attempt(driver.loadModule, &entry->second, entry->first.c_str());
    if (status != 0) modulesByImage_.erase(entry);
    driver.loadModule.check(status, this);
  }
  return entry->second;
}

void Context::preloadKernels(ModuleHandle module) const {
  if (!driver.countKernels || !driver.listKernels || !driver.loadKernel) return;
  unsigned count = 0;
  call(driver.countKernels, &count, module);
  std::vector<KernelHandle> kernels(count);
  call(driver.listKernels, kernels.data(), count, module);
  for (KernelHandle kernel : kernels) call(driver.loadKernel, kernel);
}

}  // namespace gpu
