// Calls into NVIDIA's libraries, which index.mjs names in the environment.
#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#define EXPORT extern "C" __attribute__((visibility("default")))

// These have the same numbers in CUDA and HIP, as do all the statuses that are passed on.
constexpr int kSuccess = 0;
constexpr int kInvalidValue = 1;
constexpr int kInvalidDevice = 101;

inline std::string setting(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

/** A test cannot go on without the library or function that it asked for. */
inline void* loaded(void* found) {
  if (found) return found;
  std::fprintf(stderr, "HIP forwarder: %s\n", dlerror());
  std::abort();
}

class Target {
 public:
  explicit Target(const std::string& path) : handle_(loaded(dlopen(path.c_str(), RTLD_NOW))) {}

  /** The arguments' types are taken as the prototype. */
  template <class Result = int, class... Arguments>
  Result call(const char* symbol, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(loaded(dlsym(handle_, symbol)))(arguments...);
  }

 private:
  void* handle_;
};

template <class... Arguments>
int cuda(const char* symbol, Arguments... arguments) {
  static const Target driver(setting("FORWARDER_DRIVER"));
  return driver.call(symbol, arguments...);
}

/** What the devices claim to be. */
inline std::string claimedArchitecture() { return setting("FORWARDER_ARCHITECTURE", "gfx942"); }
