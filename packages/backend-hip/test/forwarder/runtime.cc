// HIP's runtime on the CUDA driver. There are always two devices, each with a context of its own,
// so a call under the wrong current device fails even on a machine with one GPU.
#include <cstring>
#include <map>

#include "forward.h"

namespace {

constexpr int kDevices = 2;

/** By HIP's number: the multiprocessors, and the shared memory of a block. */
const std::map<int, int> kCudaAttributes = {{63, 16}, {74, 8}};

struct Properties {
  char before[1160];
  char gcnArchName[256];
  char after[56];
};

struct IpcHandle {
  char bytes[64];
};

struct Device {
  int gpu;
  void* context;
};

Device devices[kDevices];
thread_local int currentDevice = 0;

bool exists(int device) { return device >= 0 && device < kDevices; }

int start() {
  int gpus = 0;
  if (const int status = cuda("cuInit", 0u)) return status;
  if (const int status = cuda("cuDeviceGetCount", &gpus)) return status;
  for (int index = 0; index < kDevices; index++) {
    auto& [gpu, context] = devices[index];
    if (const int status = cuda("cuDeviceGet", &gpu, index % gpus)) return status;
    if (const int status = cuda("cuCtxCreate_v2", &context, 0u, gpu)) return status;
    cuda("cuCtxPopCurrent_v2", &context);
  }
  return kSuccess;
}

/** Calls the driver in the context of this thread's current device. */
template <class... Arguments>
int onCurrent(const char* symbol, Arguments... arguments) {
  void* previous = nullptr;
  cuda("cuCtxGetCurrent", &previous);
  cuda("cuCtxSetCurrent", devices[currentDevice].context);
  const int status = cuda(symbol, arguments...);
  cuda("cuCtxSetCurrent", previous);
  return status;
}

}  // namespace

EXPORT int hipInit(unsigned flags) {
  static const int status = start();
  return flags ? kInvalidValue : status;
}

EXPORT int hipRuntimeGetVersion(int* version) {
  *version = std::stoi(setting("FORWARDER_VERSION", "60342134"));
  return kSuccess;
}

EXPORT int hipGetDeviceCount(int* count) {
  *count = kDevices;
  return kSuccess;
}

EXPORT int hipDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return exists(ordinal) ? kSuccess : kInvalidDevice;
}

EXPORT int hipGetDevice(int* device) { return hipDeviceGet(device, currentDevice); }

EXPORT int hipSetDevice(int device) {
  if (!exists(device)) return kInvalidDevice;
  currentDevice = device;
  return kSuccess;
}

EXPORT int hipDeviceGetName(char* name, int size, int device) {
  return exists(device) ? cuda("cuDeviceGetName", name, size, devices[device].gpu) : kInvalidDevice;
}

EXPORT int hipDeviceTotalMem(size_t* nbytes, int device) {
  return exists(device) ? cuda("cuDeviceTotalMem_v2", nbytes, devices[device].gpu) : kInvalidDevice;
}

EXPORT int hipDeviceGetAttribute(int* value, int attribute, int device) {
  if (!exists(device)) return kInvalidDevice;
  if (!kCudaAttributes.count(attribute)) return kInvalidValue;
  return cuda("cuDeviceGetAttribute", value, kCudaAttributes.at(attribute), devices[device].gpu);
}

EXPORT int hipGetDevicePropertiesR0600(Properties* properties, int device) {
  std::memset(properties, '?', sizeof *properties);
  std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s:sramecc+:xnack-",
                claimedArchitecture().c_str());
  return exists(device) ? kSuccess : kInvalidDevice;
}

EXPORT int hipDeviceCanAccessPeer(int* answer, int device, int peer) {
  if (!exists(device) || !exists(peer)) return kInvalidDevice;
  *answer = 0;
  if (devices[device].gpu == devices[peer].gpu) return kSuccess;
  return cuda("cuDeviceCanAccessPeer", answer, devices[device].gpu, devices[peer].gpu);
}

EXPORT int hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  if (!exists(peer)) return kInvalidDevice;
  return onCurrent("cuCtxEnablePeerAccess", devices[peer].context, flags);
}

EXPORT int hipMemcpyPeerAsync(void* dst, int dstDevice, const void* src, int srcDevice,
                              size_t nbytes, void* stream) {
  if (!exists(dstDevice) || !exists(srcDevice)) return kInvalidDevice;
  return onCurrent("cuMemcpyPeerAsync", dst, devices[dstDevice].context, src,
                   devices[srcDevice].context, nbytes, stream);
}

EXPORT int hipDrvGetErrorName(int status, const char** name) {
  return cuda("cuGetErrorName", status, name);
}

EXPORT int hipDrvGetErrorString(int status, const char** text) {
  return cuda("cuGetErrorString", status, text);
}

EXPORT int hipDeviceSynchronize() { return onCurrent("cuCtxSynchronize"); }

// The rest take the same parameters and flags in both.
#define UNWRAP(...) __VA_ARGS__
#define FORWARD(hipName, cudaName, parameters, arguments) \
  EXPORT int hipName parameters { return onCurrent(#cudaName, UNWRAP arguments); }

// clang-format off
FORWARD(hipMalloc, cuMemAlloc_v2, (void** address, size_t n), (address, n))
FORWARD(hipFree, cuMemFree_v2, (void* address), (address))
FORWARD(hipMemGetInfo, cuMemGetInfo_v2, (size_t* free, size_t* total), (free, total))
FORWARD(hipHostRegister, cuMemHostRegister_v2,
        (void* memory, size_t n, unsigned flags), (memory, n, flags))
FORWARD(hipHostUnregister, cuMemHostUnregister, (void* memory), (memory))
FORWARD(hipMemGetAddressRange, cuMemGetAddressRange_v2,
        (void** base, size_t* n, void* address), (base, n, address))

FORWARD(hipIpcGetMemHandle, cuIpcGetMemHandle, (IpcHandle* handle, void* address), (handle, address))
FORWARD(hipIpcOpenMemHandle, cuIpcOpenMemHandle_v2,
        (void** address, IpcHandle handle, unsigned flags), (address, handle, flags))
FORWARD(hipIpcCloseMemHandle, cuIpcCloseMemHandle, (void* address), (address))

FORWARD(hipMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2,
        (void* dst, void* src, size_t n, void* stream), (dst, src, n, stream))
FORWARD(hipMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2,
        (void* dst, void* src, size_t n, void* stream), (dst, src, n, stream))
FORWARD(hipMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2,
        (void* dst, void* src, size_t n, void* stream), (dst, src, n, stream))

FORWARD(hipStreamCreateWithFlags, cuStreamCreate, (void** stream, unsigned flags), (stream, flags))
FORWARD(hipStreamDestroy, cuStreamDestroy_v2, (void* stream), (stream))
FORWARD(hipStreamSynchronize, cuStreamSynchronize, (void* stream), (stream))
FORWARD(hipStreamWaitEvent, cuStreamWaitEvent,
        (void* stream, void* event, unsigned flags), (stream, event, flags))

FORWARD(hipEventCreateWithFlags, cuEventCreate, (void** event, unsigned flags), (event, flags))
FORWARD(hipEventDestroy, cuEventDestroy_v2, (void* event), (event))
FORWARD(hipEventRecord, cuEventRecord, (void* event, void* stream), (event, stream))
FORWARD(hipEventQuery, cuEventQuery, (void* event), (event))
FORWARD(hipEventSynchronize, cuEventSynchronize, (void* event), (event))
FORWARD(hipEventElapsedTime, cuEventElapsedTime,
        (float* milliseconds, void* start, void* end), (milliseconds, start, end))

FORWARD(hipModuleLoadData, cuModuleLoadData, (void** module, const void* image), (module, image))
FORWARD(hipModuleGetFunction, cuModuleGetFunction,
        (void** kernel, void* module, const char* name), (kernel, module, name))
FORWARD(hipFuncGetAttribute, cuFuncGetAttribute,
        (int* value, int attribute, void* kernel), (value, attribute, kernel))
FORWARD(hipModuleLaunchKernel, cuLaunchKernel,
        (void* kernel, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned x, unsigned y,
         unsigned z, unsigned sharedBytes, void* stream, void** arguments, void** extra),
        (kernel, gridX, gridY, gridZ, x, y, z, sharedBytes, stream, arguments, extra))
// clang-format on
