// The other side of a DLPack exchange, which shows every field and can make any tensor, valid or
// not.
#include <napi.h>

#include <atomic>
#include <thread>
#include <utility>

#include "arrays.h"
#include "dlpack.h"

namespace {

using ferry::Managed;
using Info = const Napi::CallbackInfo&;

std::atomic<int> deleterCalls{0};
// Shared by all workers, so that a tensor can outlast the one that gave it.
Managed* taken = nullptr;

struct Made {
  Managed managed;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
};

Napi::Value give(Info info) {
  const auto fields = info[0].As<Napi::Object>();
  const auto number = [&](const char* name) { return fields.Get(name).ToNumber().Int64Value(); };
  auto* made = new Made{{}, ferry::toIntegers(fields.Get("shape")), {}};
  if (fields.Has("strides")) made->strides = ferry::toIntegers(fields.Get("strides"));
  Managed& managed = made->managed;
  managed.major = number("major");
  managed.context = made;
  managed.deleter = [](Managed* self) {
    deleterCalls++;
    delete static_cast<Made*>(self->context);
  };
  managed.flags = number("flags");
  managed.data = reinterpret_cast<char*>(number("data"));
  managed.deviceType = number("deviceType");
  managed.deviceId = number("deviceId");
  managed.rank = fields.Has("rank") ? number("rank") : made->shape.size();
  managed.code = number("code");
  managed.bits = number("bits");
  managed.lanes = number("lanes");
  managed.shape = made->shape.data();
  managed.strides = made->strides.data();
  managed.byteOffset = number("byteOffset");
  auto capsule = Napi::External<Managed*>::New(info.Env(), new Managed*(&managed),
                                               [](Napi::Env, Managed** slot) {
                                                 if (*slot) (*slot)->deleter(*slot);
                                                 delete slot;
                                               });
  capsule.TypeTag(&ferry::kCapsuleTag);
  return capsule;
}

Napi::Value describeTaken(Info info) {
  const Napi::Env env = info.Env();
  auto fields = Napi::Object::New(env);
  fields["major"] = taken->major;
  fields["flags"] = taken->flags;
  fields["data"] = reinterpret_cast<intptr_t>(taken->data);
  fields["byteOffset"] = taken->byteOffset;
  fields["deviceType"] = taken->deviceType;
  fields["deviceId"] = taken->deviceId;
  fields["code"] = taken->code;
  fields["bits"] = taken->bits;
  fields["lanes"] = taken->lanes;
  fields["shape"] = ferry::toArray(env, taken->shape, taken->rank);
  fields["strides"] = ferry::toArray(env, taken->strides, taken->rank);
  return fields;
}

Napi::Value take(Info info) {
  taken = std::exchange(*info[0].As<Napi::External<Managed*>>().Data(), nullptr);
  return describeTaken(info);
}

void deleteOnAnotherThread(Info) { std::thread(taken->deleter, taken).join(); }

Napi::Value countDeleterCalls(Info info) {
  return Napi::Value::From(info.Env(), deleterCalls.exchange(0));
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports["give"] = Napi::Function::New(env, give);
  exports["take"] = Napi::Function::New(env, take);
  exports["describeTaken"] = Napi::Function::New(env, describeTaken);
  exports["deleteOnAnotherThread"] = Napi::Function::New(env, deleteOnAnotherThread);
  exports["newDeleterCalls"] = Napi::Function::New(env, countDeleterCalls);
  return exports;
}

}  // namespace

NODE_API_MODULE(probe, initialize)
