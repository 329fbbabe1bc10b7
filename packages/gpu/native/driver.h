// The driver and its contexts. Both belong to the process, and any thread may use them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "library.h"
#include "vendor.h"

namespace gpu {

using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using ModuleHandle = struct OpaqueModule*;
using KernelHandle = struct OpaqueKernel*;

/** A driver that makes no contexts takes the device's number wherever another takes a context. */
constexpr bool kMakesContexts = std::is_pointer_v<ContextHandle>;

/** Bytes that are not text, such as a code file in any format that the driver reads. */
struct Blob {
  std::string bytes;
};

struct IpcHandle {
  char bytes[64];
};

class Driver : public Library {
  static constexpr Need kForContexts = kMakesContexts ? Need::kRequired : Need::kOptional;

 public:
  Function<Status(unsigned)> init{this, "init"};
  Function<Status(int*)> getVersion{this, "getVersion"};
  Function<Status(Status, const char**)> getErrorName{this, "getErrorName"};
  Function<Status(Status, const char**)> getErrorText{this, "getErrorText"};

  Function<Status(int*)> getDeviceCount{this, "getDeviceCount"};
  Function<Status(int*, int)> getDevice{this, "getDevice"};
  Function<Status(char*, int, int)> getDeviceName{this, "getDeviceName"};
  Function<Status(size_t*, int)> getTotalMemory{this, "getTotalMemory"};
  Function<Status(int*, int, int)> getAttribute{this, "getAttribute"};
  Function<Status(void*, int)> getProperties{this, "getProperties", Need::kOptional};
  Function<Status(int*, int, int)> getPeerAbility{this, "getPeerAbility"};

  Function<Status(ContextHandle*, int)> retainPrimaryContext{this, "retainPrimaryContext",
                                                             kForContexts};
  Function<Status(ContextHandle*, unsigned, int)> pushNewContext{this, "pushNewContext",
                                                                 kForContexts};
  Function<Status(ContextHandle*)> popContext{this, "popContext", kForContexts};
  Function<Status(ContextHandle*)> getContext{this, "getContext"};
  Function<Status(ContextHandle)> setContext{this, "setContext"};
  Function<Status()> synchronizeContext{this, "synchronizeContext"};
  Function<Status(ContextHandle, unsigned)> enablePeerAccess{this, "enablePeerAccess"};

  Function<Status(DeviceAddress*, size_t)> allocate{this, "allocate"};
  Function<Status(DeviceAddress)> free{this, "free"};
  Function<Status(size_t*, size_t*)> getMemoryInfo{this, "getMemoryInfo"};
  Function<Status(void*, size_t, unsigned)> pin{this, "pin"};
  Function<Status(void*)> unpin{this, "unpin"};
  Function<Status(DeviceAddress*, size_t*, DeviceAddress)> getRange{this, "getRange"};

  Function<Status(IpcHandle*, DeviceAddress)> exportMemory{this, "exportMemory"};
  Function<Status(DeviceAddress*, IpcHandle, unsigned)> openMemory{this, "openMemory"};
  Function<Status(DeviceAddress)> closeMemory{this, "closeMemory"};

  Function<Status(DeviceAddress, const void*, size_t, StreamHandle)> write{this, "write"};
  Function<Status(void*, DeviceAddress, size_t, StreamHandle)> read{this, "read"};
  Function<Status(DeviceAddress, DeviceAddress, size_t, StreamHandle)> copy{this, "copy"};
  Function<Status(DeviceAddress, ContextHandle, DeviceAddress, ContextHandle, size_t, StreamHandle)>
      copyPeer{this, "copyPeer"};

  Function<Status(StreamHandle*, unsigned)> createStream{this, "createStream"};
  Function<Status(StreamHandle)> destroyStream{this, "destroyStream"};
  Function<Status(StreamHandle)> synchronizeStream{this, "synchronizeStream"};
  Function<Status(StreamHandle, EventHandle, unsigned)> waitForEvent{this, "waitForEvent"};

  Function<Status(EventHandle*, unsigned)> createEvent{this, "createEvent"};
  Function<Status(EventHandle)> destroyEvent{this, "destroyEvent"};
  Function<Status(EventHandle, StreamHandle)> recordEvent{this, "recordEvent"};
  Function<Status(EventHandle)> queryEvent{this, "queryEvent"};
  Function<Status(EventHandle)> synchronizeEvent{this, "synchronizeEvent"};
  Function<Status(float*, EventHandle, EventHandle)> getElapsed{this, "getElapsed"};

  Function<Status(ModuleHandle*, const void*)> loadModule{this, "loadModule"};
  Function<Status(KernelHandle*, ModuleHandle, const char*)> getKernel{this, "getKernel"};
  Function<Status(KernelHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  unsigned, StreamHandle, void**, void**)>
      launch{this, "launch"};
  Function<Status(int*, int, KernelHandle)> getKernelAttribute{this, "getKernelAttribute"};
  Function<Status(KernelHandle, int, int)> setKernelAttribute{this, "setKernelAttribute",
                                                              Need::kOptional};
  Function<Status(unsigned*, ModuleHandle)> countKernels{this, "countKernels", Need::kOptional};
  Function<Status(KernelHandle*, unsigned, ModuleHandle)> listKernels{this, "listKernels",
                                                                      Need::kOptional};
  Function<Status(KernelHandle)> loadKernel{this, "loadKernel", Need::kOptional};

  void start() const { init(0); }
  int version() const;
  /** The status's name and meaning, or nothing if the driver cannot tell. */
  std::vector<std::string> explain(Status status) const;

  // None of these creates a context, so the device stays untouched.
  int deviceCount() const;
  std::string deviceName(int ordinal) const;
  size_t totalMemory(int ordinal) const;
  int attribute(int ordinal, int attribute) const;
  /** The vendor's own struct, which must fit in `nbytes`. */
  Blob properties(int ordinal, size_t nbytes) const;
  bool canAccessPeer(int ordinal, int peer) const;

  /** Replica 0 is the device's primary context. Each other one is a separate context on it. */
  Context* openContext(int ordinal, int replica);
  /** Undoes `Context::enter`. It never throws, which would hide the outcome of the work between. */
  void restoreContext(ContextHandle previous) const { setContext.attempt(previous); }

 private:
  int device(int ordinal) const;

  std::mutex mutex_;
  std::map<std::pair<int, int>, std::unique_ptr<Context>> contexts_;
};

class Context {
 public:
  explicit Context(const Driver& driver) : driver(driver) {}

  const Driver& driver;
  ContextHandle handle() const { return handle_; }

  /** Makes one driver call in this context, and gives the thread its previous one back. */
  template <class Function, class... Arguments>
  Status attempt(const Function& function, Arguments... arguments) const noexcept {
    ContextHandle previous{};
    if (const Status status = driver.getContext.attempt(&previous)) return status;
    if (previous == handle_) return function.attempt(arguments...);
    if (const Status status = driver.setContext.attempt(handle_)) return status;
    const Status status = function.attempt(arguments...);
    driver.setContext.attempt(previous);
    return status;
  }

  template <class Function, class... Arguments>
  void call(const Function& function, Arguments... arguments) const {
    function.check(attempt(function, arguments...), this);
  }

  /** Makes it this thread's context, for other libraries, and returns the previous one. */
  ContextHandle enter() const;
  void synchronize() const { call(driver.synchronizeContext); }
  /** Free bytes, then total bytes. */
  std::vector<size_t> memoryInfo() const;
  void enablePeerAccess(const Context* peer) const;
  /** Workers share a module, so that starting and ending them never adds up. */
  ModuleHandle loadModule(const Blob& image);
  /** Drivers load a kernel on its first use, which can wait for the whole device. Do it now. */
  void preloadKernels(ModuleHandle module) const;

 private:
  friend Driver;
  void open(int device, bool primary);

  ContextHandle handle_{};
  bool isOpen_ = false;
  std::mutex openMutex_;
  std::map<std::string, ModuleHandle> modulesByImage_;
  std::mutex modulesMutex_;
};

}  // namespace gpu
