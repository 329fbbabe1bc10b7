// How a C++ function is given to JavaScript.
#pragma once

#include <napi.h>

#include <stdexcept>
#include <type_traits>

#include "pool.h"

namespace ferry {

struct Arguments {
  const Napi::CallbackInfo& info;

  int64_t integer(int index) const { return info[index].As<Napi::Number>().Int64Value(); }
  bool flag(int index) const { return info[index].As<Napi::Boolean>(); }
  char* address(int index) const { return reinterpret_cast<char*>(integer(index)); }
  Split split(int index) const { return {integer(index), integer(index + 1), integer(index + 2)}; }
};

template <class Function>
void define(Napi::Object target, const char* name, Function function) {
  const auto call = [function](const Napi::CallbackInfo& info) {
    try {
      if constexpr (std::is_void_v<std::invoke_result_t<Function, Arguments>>) {
        function(Arguments{info});
      } else {
        return Napi::Value::From(info.Env(), function(Arguments{info}));
      }
    } catch (const Napi::Error&) {
      throw;
    } catch (const std::exception& error) {
      throw Napi::Error::New(info.Env(), error.what());
    }
  };
  target[name] = Napi::Function::New(target.Env(), call, name);
}

inline double toNumber(const void* address) { return reinterpret_cast<intptr_t>(address); }

}  // namespace ferry
