// Lists of integers, to and from JavaScript.
#pragma once

#include <napi.h>

#include <cstdint>
#include <vector>

namespace ferry {

inline Napi::Value toArray(Napi::Env env, const int64_t* values, size_t count) {
  auto array = Napi::Array::New(env, count);
  for (uint32_t i = 0; i < count; i++) array[i] = static_cast<double>(values[i]);
  return array;
}

inline Napi::Value toArray(Napi::Env env, const std::vector<int64_t>& values) {
  return toArray(env, values.data(), values.size());
}

inline std::vector<int64_t> toIntegers(Napi::Value value) {
  const auto array = value.As<Napi::Array>();
  std::vector<int64_t> values(array.Length());
  for (uint32_t i = 0; i < values.size(); i++) values[i] = array.Get(i).ToNumber().Int64Value();
  return values;
}

}  // namespace ferry
