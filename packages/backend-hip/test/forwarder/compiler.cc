// hipRTC on NVRTC, and as much of comgr as lists the one architecture that the devices claim.
#include <map>
#include <vector>

#include "forward.h"

namespace {

constexpr int kInvalidOption = 5;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

Target openNvrtc() {
  // The NVRTC in some Python wheels cannot find the library that lies beside it.
  const std::string builtins = setting("FORWARDER_NVRTC_BUILTINS");
  if (!builtins.empty()) Target{builtins};
  return Target(setting("FORWARDER_NVRTC"));
}

template <class Result = int, class... Arguments>
Result nvrtc(const char* symbol, Arguments... arguments) {
  static const Target compiler = openNvrtc();
  return compiler.call<Result>(symbol, arguments...);
}

std::string realArchitecture() {
  int gpu = 0, major = 0, minor = 0;
  cuda("cuDeviceGet", &gpu, 0);
  cuda("cuDeviceGetAttribute", &major, kCapabilityMajor, gpu);
  cuda("cuDeviceGetAttribute", &minor, kCapabilityMinor, gpu);
  return "sm_" + std::to_string(major) + std::to_string(minor);
}

}  // namespace

EXPORT int hiprtcCompileProgram(void* program, int count, const char* const* options) {
  const std::map<std::string, std::string> translations = {
      {"-std=c++17", "--std=c++17"},
      {"-fno-gpu-flush-denormals-to-zero", "--ftz=false"},
      {"--offload-arch=" + claimedArchitecture(), "--gpu-architecture=" + realArchitecture()}};
  // hipRTC infers this for lambdas.
  std::vector<const char*> translated = {"--device-as-default-execution-space"};
  for (int i = 0; i < count; i++) {
    const auto found = translations.find(options[i]);
    const bool isMacro = std::string(options[i]).rfind("-D", 0) == 0;
    if (found == translations.end() && !isMacro) return kInvalidOption;
    translated.push_back(isMacro ? options[i] : found->second.c_str());
  }
  return nvrtc("nvrtcCompileProgram", program, int(translated.size()), translated.data());
}

EXPORT const char* hiprtcGetErrorString(int status) {
  return nvrtc<const char*>("nvrtcGetErrorString", status);
}

EXPORT int hiprtcCreateProgram(void** program, const char* source, const char* name, int count,
                               const char* const* headers, const char* const* headerNames) {
  return nvrtc("nvrtcCreateProgram", program, source, name, count, headers, headerNames);
}

EXPORT int hiprtcDestroyProgram(void** program) { return nvrtc("nvrtcDestroyProgram", program); }

EXPORT int hiprtcAddNameExpression(void* program, const char* expression) {
  return nvrtc("nvrtcAddNameExpression", program, expression);
}

EXPORT int hiprtcGetLoweredName(void* program, const char* expression, const char** symbol) {
  return nvrtc("nvrtcGetLoweredName", program, expression, symbol);
}

EXPORT int hiprtcGetProgramLogSize(void* program, size_t* size) {
  return nvrtc("nvrtcGetProgramLogSize", program, size);
}

EXPORT int hiprtcGetProgramLog(void* program, char* log) {
  return nvrtc("nvrtcGetProgramLog", program, log);
}

EXPORT int hiprtcGetCodeSize(void* program, size_t* size) {
  return nvrtc("nvrtcGetCUBINSize", program, size);
}

EXPORT int hiprtcGetCode(void* program, char* code) {
  return nvrtc("nvrtcGetCUBIN", program, code);
}

EXPORT int amd_comgr_get_isa_count(size_t* count) {
  *count = 1;
  return kSuccess;
}

EXPORT int amd_comgr_get_isa_name(size_t, const char** name) {
  thread_local std::string target;
  target = "amdgcn-amd-amdhsa--" + claimedArchitecture();
  *name = target.c_str();
  return kSuccess;
}
