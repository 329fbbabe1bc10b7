// The emulator, for JavaScript.
#include <napi.h>

#include "emulator.h"

namespace {

const char* toPointer(Napi::Value address) {
  return reinterpret_cast<const char*>(address.As<Napi::Number>().Int64Value());
}

Napi::Value addressOf(const Napi::CallbackInfo& info) {
  const auto address = reinterpret_cast<uintptr_t>(info[0].As<Napi::ArrayBuffer>().Data());
  return Napi::Number::New(info.Env(), static_cast<double>(address));
}

void launch(const Napi::CallbackInfo& info) {
  const std::string name = info[0].As<Napi::String>();
  const EmulatedKernel* kernel = emulator_find(name.c_str());
  const char* fault =
      kernel ? emulator_launch(kernel, info[1].As<Napi::Number>(), info[2].As<Napi::Number>(),
                               info[3].As<Napi::ArrayBuffer>().Data())
             : "no such kernel";
  if (fault) throw Napi::Error::New(info.Env(), name + ": " + fault);
}

void fence(const Napi::CallbackInfo& info) {
  emulator_fence(toPointer(info[0]), toPointer(info[1]), toPointer(info[2]), toPointer(info[3]));
}

Napi::Object init(Napi::Env env, Napi::Object exports) {
  exports["addressOf"] = Napi::Function::New(env, addressOf);
  exports["launch"] = Napi::Function::New(env, launch);
  exports["fence"] = Napi::Function::New(env, fence);
  return exports;
}

}  // namespace

NODE_API_MODULE(emulator, init)
