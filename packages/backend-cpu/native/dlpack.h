#pragma once

#include <node_api.h>

#include <cstdint>

namespace ferry {

// The layout of DLManagedTensorVersioned, with its nested structs written out.
struct Managed {
  uint32_t major;
  uint32_t minor;
  void* context;
  void (*deleter)(Managed*);
  uint64_t flags;
  char* data;
  int32_t deviceType;
  int32_t deviceId;
  int32_t rank;
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
  int64_t* shape;
  int64_t* strides;
  uint64_t byteOffset;
};
static_assert(sizeof(Managed) == 80);

// Marks an external whose data is a `Managed**`.
constexpr napi_type_tag kCapsuleTag = {0x646c7061636b2d31, 0x74656e736f722a2a};

}  // namespace ferry
