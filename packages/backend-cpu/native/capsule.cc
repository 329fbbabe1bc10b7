#include "capsule.h"

#include <stdexcept>
#include <utility>

#include "arrays.h"
#include "dlpack.h"
#include "exports.h"

namespace ferry {
namespace {

constexpr uint32_t kMajor = 1;
// The first with the 8- and 4-bit floats.
constexpr uint32_t kMinor = 1;
constexpr uint64_t kReadOnly = 1;
// Far past our own limit, which TypeScript explains. Any more is taken for garbage.
constexpr int32_t kMostDimensions = 1024;

struct Export {
  Managed managed;
  Hold hold;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
};

void callDeleter(Managed* managed) {
  if (managed && managed->deleter) managed->deleter(managed);
}

Managed** slotOf(Napi::Value value) {
  if (!value.IsExternal()) return nullptr;
  const auto capsule = value.As<Napi::External<Managed*>>();
  return capsule.CheckTypeTag(&kCapsuleTag) ? capsule.Data() : nullptr;
}

}  // namespace

Hold exportToSlot(Hold hold, Napi::Object fields) {
  const auto integer = [&](const char* name) { return fields.Get(name).ToNumber().Int64Value(); };
  auto made = std::make_unique<Export>(Export{
      {}, std::move(hold), toIntegers(fields.Get("shape")), toIntegers(fields.Get("strides"))});
  const auto rank = static_cast<int32_t>(made->shape.size());
  // So that a scalar's pointers are not null.
  made->shape.push_back(0);
  made->strides.push_back(0);
  made->managed = {kMajor,
                   kMinor,
                   made.get(),
                   [](Managed* self) { delete static_cast<Export*>(self->context); },
                   fields.Get("readOnly").ToBoolean() ? kReadOnly : 0,
                   reinterpret_cast<char*>(integer("address")),
                   static_cast<int32_t>(integer("deviceType")),
                   static_cast<int32_t>(integer("deviceId")),
                   rank,
                   static_cast<uint8_t>(integer("code")),
                   static_cast<uint8_t>(integer("bits")),
                   static_cast<uint16_t>(integer("lanes")),
                   made->shape.data(),
                   made->strides.data(),
                   0};
  return Hold(new Managed*(&made.release()->managed), [](Managed** slot) {
    callDeleter(*slot);
    delete slot;
  });
}

Napi::Value capsuleOver(Napi::Env env, const Hold& slot) {
  auto capsule = Napi::External<void>::New(env, slot.get());
  capsule.TypeTag(&kCapsuleTag);
  return capsule;
}

Napi::Value readCapsule(Napi::Value capsule) {
  const Napi::Env env = capsule.Env();
  Managed** slot = slotOf(capsule);
  if (!slot) return Napi::String::New(env, "no capsule");
  if (!*slot) return Napi::String::New(env, "consumed");
  const Managed& given = **slot;
  if (given.major != kMajor) return Napi::String::New(env, "other version");
  if (given.rank < 0 || given.rank > kMostDimensions || (given.rank > 0 && !given.shape)) {
    return Napi::String::New(env, "malformed");
  }
  auto fields = Napi::Object::New(env);
  fields["address"] = toNumber(given.data) + static_cast<double>(given.byteOffset);
  fields["deviceType"] = given.deviceType;
  fields["deviceId"] = given.deviceId;
  fields["code"] = given.code;
  fields["bits"] = given.bits;
  fields["lanes"] = given.lanes;
  fields["shape"] = toArray(env, given.shape, given.rank);
  if (given.strides) fields["strides"] = toArray(env, given.strides, given.rank);
  fields["readOnly"] = (given.flags & kReadOnly) != 0;
  return fields;
}

Hold takeCapsule(Napi::Value capsule) {
  Managed** slot = slotOf(capsule);
  if (!slot || !*slot) throw std::invalid_argument("the capsule holds no tensor");
  return Hold(std::exchange(*slot, nullptr), callDeleter);
}

}  // namespace ferry
