// What one worker holds on the devices. Destroying it drains the streams and lets go of the rest.
// Streams, events and kernels are known by small integers, which V8 passes without boxing.
#pragma once

#include "event.h"
#include "grid-launch.h"
#include "ipc.h"
#include "owned.h"

namespace gpu {

template <class Address>
using Ledger = std::map<Address, std::shared_ptr<Owned<Address>>>;

class Resources {
 public:
  using Id = std::uint32_t;

  /** TypeScript fills the bytes at `parameters` before each launch. */
  explicit Resources(void* parameters) : parameters_(parameters), gridLaunch_(parameters) {}
  ~Resources();

  // Any thread may call these four. The rest are for the worker's own thread.
  DeviceAddress allocate(const Context* context, size_t nbytes);
  void free(DeviceAddress address);
  void pin(const Context* context, void* address, size_t nbytes, unsigned flags);
  void unpin(void* address);

  // What these keep outlasts this worker.
  Keeper keep(DeviceAddress address);
  Keeper keepPinned(void* address);
  std::vector<std::uintptr_t> openMemory(const Context* context, const Blob& handle,
                                         unsigned flags) {
    return gpu::openMemory(context, handle, flags, offer_);
  }

  void write(DeviceAddress dst, const void* src, size_t nbytes, Id stream) const;
  void read(void* dst, DeviceAddress src, size_t nbytes, Id stream) const;
  void copy(DeviceAddress dst, DeviceAddress src, size_t nbytes, Id stream) const;
  void copyPeer(DeviceAddress dst, const Context* dstContext, DeviceAddress src, size_t nbytes,
                Id stream) const;

  Id findKernel(const Context* context, ModuleHandle module, const std::string& name);
  int kernelAttribute(const Context* context, Id kernel, int attribute) const;
  void setKernelAttribute(const Context* context, Id kernel, int attribute, int value) const;
  /** The parameters are the kernel's one argument. */
  void launch(Id kernel, Id stream, unsigned blocks, unsigned threads) const;
  /** The parameters are a `GridLaunch::Request`. */
  void launchGrid(Id kernel, Id stream);

  Id createStream(const Context* context, unsigned flags);
  void synchronizeStream(Id stream) const;
  void wait(Id stream, Id event) const;
  StreamHandle streamHandle(Id stream) const { return findStream(stream).handle; }
  /** `wait`, for any library's stream. */
  void holdBack(const Context* context, StreamHandle stream, Id event) const;

  Id createEvent(const Context* context, unsigned flags);
  void destroyEvent(Id event);
  void record(Id event, Id stream) const;
  bool query(Id event) const;
  void synchronizeEvent(Id event) const;
  float elapsed(Id earlier, Id later) const;
  const std::shared_ptr<Event>& findEvent(Id event) const;

 private:
  struct Stream {
    const Context& context;
    StreamHandle handle;

    /** For the driver calls whose last parameter is the stream. */
    template <class Function, class... Arguments>
    void call(Function Driver::* function, Arguments... arguments) const {
      context.call(context.driver.*function, arguments..., handle);
    }
  };

  const Stream& findStream(Id stream) const;
  KernelHandle kernelOf(Id kernel) const;

  void* parameters_;
  GridLaunch gridLaunch_;
  std::vector<Stream> streams_;
  std::vector<KernelHandle> kernels_;
  std::vector<std::shared_ptr<Event>> events_;
  std::vector<Id> unusedEventIds_;

  std::mutex memoryMutex_;
  Ledger<DeviceAddress> allocations_;
  Ledger<void*> pins_;
  Offer offer_;
};

}  // namespace gpu
