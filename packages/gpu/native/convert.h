// Values across the boundary. Addresses and pointers travel as doubles, which hold 53 bits.
#pragma once

#include <napi.h>

#include <type_traits>

#include "driver.h"

namespace gpu {

template <class T>
T fromJs(const Napi::Value& value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(fromJs<std::uintptr_t>(value));
  } else if constexpr (std::is_same_v<T, std::uint32_t>) {
    return value.As<Napi::Number>().Uint32Value();
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(value.As<Napi::Number>().Int64Value());
  } else if constexpr (std::is_same_v<T, std::string>) {
    return value.As<Napi::String>().Utf8Value();
  } else if constexpr (std::is_same_v<T, Blob>) {
    const auto bytes = value.As<Napi::Uint8Array>();
    return {std::string(reinterpret_cast<const char*>(bytes.Data()), bytes.ByteLength())};
  } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    const auto array = value.As<Napi::Array>();
    T texts;
    for (uint32_t i = 0; i < array.Length(); i++) texts.push_back(fromJs<std::string>(array[i]));
    return texts;
  } else {
    static_assert(std::is_same_v<T, std::map<std::string, std::string>>);
    const auto object = value.As<Napi::Object>();
    T texts;
    for (const auto& key : fromJs<std::vector<std::string>>(object.GetPropertyNames())) {
      texts[key] = fromJs<std::string>(object.Get(key));
    }
    return texts;
  }
}

/** Stands for the result of a function that has none. */
struct Nothing {};

/** An empty value reaches JavaScript as undefined, without a call to fetch it. */
inline Napi::Value toJs(Napi::Env, Nothing) { return {}; }

inline Napi::Value toJs(Napi::Env env, const Blob& blob) {
  return Napi::Buffer<char>::Copy(env, blob.bytes.data(), blob.bytes.size());
}

template <class T>
Napi::Value toJs(Napi::Env env, const T& value) {
  if constexpr (std::is_pointer_v<T>) {
    return toJs(env, reinterpret_cast<std::uintptr_t>(value));
  } else {
    return Napi::Value::From(env, value);
  }
}

template <class T>
Napi::Value toJs(Napi::Env env, const std::vector<T>& values) {
  auto array = Napi::Array::New(env, values.size());
  for (uint32_t i = 0; i < values.size(); i++) array[i] = toJs(env, values[i]);
  return array;
}

}  // namespace gpu
