// The driver's functions for start-up, devices and contexts.
#include <cstdio>

#include "machine.h"

namespace {

// Not the ordinals, so that a caller who mixes the two up is caught.
constexpr int kFirstDevice = 1000;

void checkDevice(Machine& m, int device) {
  if (device < kFirstDevice || device >= kFirstDevice + m.settings["devices"]) {
    m.refuse(kInvalidDevice, "no such device");
  }
}

int onDevice(const char* symbol, int device, const std::function<void(Machine&)>& body) {
  return enter(symbol, Needs::kStart, [&](Machine& m) {
    checkDevice(m, device);
    body(m);
  });
}

bool canAccess(Machine& m, int device, int peer) {
  return device != peer && m.settings["peerAccess"];
}

}  // namespace

EXPORT int cuInit(unsigned) {
  return enter(__func__, Needs::kNothing, [](Machine& m) {
    if (m.settings["devices"] == 0) throw kNoDevice;
    m.started = true;
  });
}

EXPORT int cuDriverGetVersion(int* version) {
  return enter(__func__, Needs::kNothing, [&](Machine& m) { *version = m.settings["version"]; });
}

EXPORT int cuGetErrorName(int status, const char** name) {
  switch (status) {
    case kInvalidValue:
      *name = "CUDA_ERROR_INVALID_VALUE";
      return kSuccess;
    case kOutOfMemory:
      *name = "CUDA_ERROR_OUT_OF_MEMORY";
      return kSuccess;
    case kNoDevice:
      *name = "CUDA_ERROR_NO_DEVICE";
      return kSuccess;
    case kIllegalAddress:
      *name = "CUDA_ERROR_ILLEGAL_ADDRESS";
      return kSuccess;
    default:
      return kInvalidValue;
  }
}

EXPORT int cuGetErrorString(int status, const char** text) {
  const int known = cuGetErrorName(status, text);
  *text = known == kSuccess ? "so says the stand-in" : nullptr;
  return known;
}

EXPORT int cuDeviceGetCount(int* count) {
  return enter(__func__, Needs::kStart, [&](Machine& m) { *count = m.settings["devices"]; });
}

EXPORT int cuDeviceGet(int* device, int ordinal) {
  return onDevice(__func__, kFirstDevice + ordinal,
                  [&](Machine&) { *device = kFirstDevice + ordinal; });
}

EXPORT int cuDeviceGetName(char* name, int size, int device) {
  return onDevice(__func__, device, [&](Machine&) {
    std::snprintf(name, size, "Stand-in GPU %d", device - kFirstDevice);
  });
}

EXPORT int cuDeviceTotalMem_v2(size_t* nbytes, int device) {
  return onDevice(__func__, device, [&](Machine& m) { *nbytes = m.settings["memory"]; });
}

EXPORT int cuDeviceGetAttribute(int* value, int attribute, int device) {
  return onDevice(__func__, device, [&](Machine& m) {
    const int capability = m.settings["capability"];
    const std::map<int, int> values = {
        {8, 49152}, {16, 4}, {97, 232448}, {75, capability / 10}, {76, capability % 10}};
    if (!values.count(attribute)) m.refuse(kInvalidValue, "no such attribute");
    *value = values.at(attribute);
  });
}

EXPORT int cuDeviceCanAccessPeer(int* answer, int device, int peer) {
  return onDevice(__func__, device, [&](Machine& m) {
    checkDevice(m, peer);
    *answer = canAccess(m, device, peer);
  });
}

EXPORT int cuDevicePrimaryCtxRetain(Context** context, int device) {
  return onDevice(__func__, device, [&](Machine& m) {
    Context*& primary = m.primaries[device];
    if (!primary) primary = &m.contexts.emplace_back(Context{device});
    *context = primary;
  });
}

EXPORT int cuCtxCreate_v2(Context** context, unsigned, int device) {
  return onDevice(__func__, device, [&](Machine& m) {
    *context = &m.contexts.emplace_back(Context{device});
    contextStack.push_back(*context);
  });
}

// These three touch only the calling thread, and no failure is injected into them.

EXPORT int cuCtxGetCurrent(Context** context) {
  *context = contextStack.empty() ? nullptr : contextStack.back();
  return kSuccess;
}

EXPORT int cuCtxSetCurrent(Context* context) {
  if (!contextStack.empty()) contextStack.pop_back();
  if (context) contextStack.push_back(context);
  return kSuccess;
}

EXPORT int cuCtxPopCurrent_v2(Context** context) {
  if (contextStack.empty()) return kInvalidContext;
  cuCtxGetCurrent(context);
  return cuCtxSetCurrent(nullptr);
}

EXPORT int cuCtxEnablePeerAccess(Context* peer, unsigned) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    Context& context = m.currentContext();
    if (!canAccess(m, context.device, peer->device)) throw kPeerAccessUnsupported;
    if (!context.peers.insert(peer).second) throw kPeerAccessAlreadyEnabled;
  });
}
