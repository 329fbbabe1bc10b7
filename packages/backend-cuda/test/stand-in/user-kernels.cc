#include "user-kernels.h"

#include <cstring>

namespace {

constexpr int kMaxThreadsAttribute = 0;
constexpr int kMaxThreads = 1024;
constexpr unsigned kMaxBlocksAlongY = 65535;
constexpr size_t kEchoedArguments = 16;

}  // namespace

void echoLaunch(Machine& m, const LaunchSizes& sizes, void** arguments, void* stream) {
  if (sizes[1] > kMaxBlocksAlongY) throw kInvalidValue;
  std::vector<Address> echo(sizes.begin(), sizes.end());
  for (size_t i = 0; i < kEchoedArguments; i++)
    echo.push_back(*static_cast<Address*>(arguments[i]));
  const Address output = *static_cast<Address*>(arguments[0]);
  const auto run = [=] {
    std::memcpy(reinterpret_cast<void*>(output), echo.data(), echo.size() * sizeof(Address));
  };
  m.enqueue(stream, {run, {output}});
}

EXPORT int cuFuncGetAttribute(int* value, int attribute, void*) {
  return enter(__func__, Needs::kContext,
               [&](Machine&) { *value = attribute == kMaxThreadsAttribute ? kMaxThreads : 0; });
}

EXPORT int cuFuncSetAttribute(void*, int, int) {
  return enter(__func__, Needs::kContext, [](Machine&) {});
}

// The stand-in's compiler reads no source, and so knows no name.
EXPORT int nvrtcAddNameExpression(void*, const char*) { return kNotFound; }
EXPORT int nvrtcGetLoweredName(void*, const char*, const char**) { return kNotFound; }
