#include "resources.h"

#include <algorithm>
#include <stdexcept>

namespace gpu {
namespace {

[[noreturn]] void throwUnknown(const char* kind) {
  throw std::invalid_argument(std::string("this worker has no such ") + kind);
}

/** Gives an address back to the driver. It stays in its ledger if that fails, for another try. */
template <class Address>
void giveBack(std::mutex& mutex, Ledger<Address>& ledger, Address address, const char* kind) {
  std::unique_lock lock(mutex);
  auto entry = ledger.extract(address);
  if (!entry) throwUnknown(kind);
  lock.unlock();
  try {
    entry.mapped()->releaseNow();
  } catch (...) {
    lock.lock();
    ledger.insert(std::move(entry));
    throw;
  }
}

}  // namespace

Resources::~Resources() {
  // Failures are ignored: after a fault every call fails, and the rest must still be tried.
  for (const auto& [context, handle] : streams_) {
    context.attempt(context.driver.synchronizeStream, handle);
    context.attempt(context.driver.destroyStream, handle);
  }
}

DeviceAddress Resources::allocate(const Context* context, size_t nbytes) {
  DeviceAddress address = 0;
  context->call(context->driver.allocate, &address, nbytes);
  std::lock_guard lock(memoryMutex_);
  allocations_[address] = std::make_shared<Owned<DeviceAddress>>(*context, address, &Driver::free);
  return address;
}

void Resources::free(DeviceAddress address) {
  giveBack(memoryMutex_, allocations_, address, "segment");
}

void Resources::pin(const Context* context, void* address, size_t nbytes, unsigned flags) {
  context->call(context->driver.pin, address, nbytes, flags);
  std::lock_guard lock(memoryMutex_);
  pins_[address] = std::make_shared<Owned<void*>>(*context, address, &Driver::unpin);
}

void Resources::unpin(void* address) { giveBack(memoryMutex_, pins_, address, "pinned memory"); }

Keeper Resources::keep(DeviceAddress address) {
  std::lock_guard lock(memoryMutex_);
  return allocations_.at(address)->keep(offer_);
}

Keeper Resources::keepPinned(void* address) {
  std::lock_guard lock(memoryMutex_);
  return pins_.at(address)->keep(offer_);
}

void Resources::write(DeviceAddress dst, const void* src, size_t nbytes, Id stream) const {
  findStream(stream).call(&Driver::write, dst, src, nbytes);
}

void Resources::read(void* dst, DeviceAddress src, size_t nbytes, Id stream) const {
  findStream(stream).call(&Driver::read, dst, src, nbytes);
}

void Resources::copy(DeviceAddress dst, DeviceAddress src, size_t nbytes, Id stream) const {
  findStream(stream).call(&Driver::copy, dst, src, nbytes);
}

void Resources::copyPeer(DeviceAddress dst, const Context* dstContext, DeviceAddress src,
                         size_t nbytes, Id stream) const {
  const Stream& source = findStream(stream);
  source.call(&Driver::copyPeer, dst, dstContext->handle(), src, source.context.handle(), nbytes);
}

Resources::Id Resources::findKernel(const Context* context, ModuleHandle module,
                                    const std::string& name) {
  KernelHandle kernel = nullptr;
  context->call(context->driver.getKernel, &kernel, module, name.c_str());
  const Id id = std::find(kernels_.begin(), kernels_.end(), kernel) - kernels_.begin();
  if (id == kernels_.size()) kernels_.push_back(kernel);
  return id;
}

int Resources::kernelAttribute(const Context* context, Id kernel, int attribute) const {
  int value = 0;
  context->call(context->driver.getKernelAttribute, &value, attribute, kernelOf(kernel));
  return value;
}

void Resources::setKernelAttribute(const Context* context, Id kernel, int attribute,
                                   int value) const {
  const auto& set = context->driver.setKernelAttribute;
  if (set) context->call(set, kernelOf(kernel), attribute, value);
}

void Resources::launch(Id kernel, Id stream, unsigned blocks, unsigned threads) const {
  const auto& [context, handle] = findStream(stream);
  void* arguments[] = {parameters_};
  context.call(context.driver.launch, kernelOf(kernel), blocks, 1u, 1u, threads, 1u, 1u, 0u, handle,
               arguments, nullptr);
}

void Resources::launchGrid(Id kernel, Id stream) {
  const auto& [context, handle] = findStream(stream);
  gridLaunch_.start(context, kernelOf(kernel), handle);
}

Resources::Id Resources::createStream(const Context* context, unsigned flags) {
  StreamHandle handle = nullptr;
  context->call(context->driver.createStream, &handle, flags);
  streams_.push_back({*context, handle});
  return streams_.size() - 1;
}

void Resources::synchronizeStream(Id stream) const {
  findStream(stream).call(&Driver::synchronizeStream);
}

void Resources::wait(Id stream, Id event) const {
  const auto& [context, handle] = findStream(stream);
  holdBack(&context, handle, event);
}

void Resources::holdBack(const Context* context, StreamHandle stream, Id event) const {
  context->call(context->driver.waitForEvent, stream, findEvent(event)->handle, 0u);
}

Resources::Id Resources::createEvent(const Context* context, unsigned flags) {
  auto event = std::make_shared<Event>(*context, flags);
  if (unusedEventIds_.empty()) {
    events_.push_back(std::move(event));
    return events_.size() - 1;
  }
  const Id id = unusedEventIds_.back();
  unusedEventIds_.pop_back();
  events_[id] = std::move(event);
  return id;
}

void Resources::destroyEvent(Id event) {
  findEvent(event);
  events_[event].reset();
  unusedEventIds_.push_back(event);
}

void Resources::record(Id event, Id stream) const {
  Event& recorded = *findEvent(event);
  findStream(stream).call(&Driver::recordEvent, recorded.handle);
  recorded.records++;
}

bool Resources::query(Id event) const { return findEvent(event)->isDone(); }

void Resources::synchronizeEvent(Id event) const {
  const Event& awaited = *findEvent(event);
  awaited.context.call(awaited.context.driver.synchronizeEvent, awaited.handle);
}

float Resources::elapsed(Id earlier, Id later) const {
  const Event& start = *findEvent(earlier);
  float milliseconds = 0;
  start.context.call(start.context.driver.getElapsed, &milliseconds, start.handle,
                     findEvent(later)->handle);
  return milliseconds;
}

const std::shared_ptr<Event>& Resources::findEvent(Id event) const {
  if (event >= events_.size() || !events_[event]) throwUnknown("event");
  return events_[event];
}

KernelHandle Resources::kernelOf(Id kernel) const {
  if (kernel >= kernels_.size()) throwUnknown("kernel");
  return kernels_[kernel];
}

const Resources::Stream& Resources::findStream(Id stream) const {
  if (stream >= streams_.size()) throwUnknown("stream");
  return streams_[stream];
}

}  // namespace gpu
