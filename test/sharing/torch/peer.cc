// libtorch as a DLPack peer. It knows capsules only by what docs/sharing.md says of them.
#include <ATen/core/Tensor.h>
#include <ATen/dlpack.h>
#include <ATen/ops/arange.h>
#include <napi.h>

#include <thread>

// ATen/DLConvertor.h would bring in every operator, and take several times as long to compile.
namespace at {
TORCH_API DLManagedTensorVersioned* toDLPackVersioned(const Tensor& src);
TORCH_API Tensor fromDLPackVersioned(DLManagedTensorVersioned* src,
                                     std::function<void(void*)> deleter);
}  // namespace at

namespace {

using Info = const Napi::CallbackInfo&;
using Capsule = Napi::External<DLManagedTensorVersioned*>;

constexpr napi_type_tag kTag = {0x646c7061636b2d31, 0x74656e736f722a2a};

at::Tensor held;

std::vector<int64_t> integers(Napi::Value value) {
  const auto array = value.As<Napi::Array>();
  std::vector<int64_t> list(array.Length());
  for (uint32_t i = 0; i < list.size(); i++) list[i] = array.Get(i).ToNumber();
  return list;
}

void take(Info info) {
  const auto capsule = info[0].As<Capsule>();
  if (!capsule.CheckTypeTag(&kTag) || !*capsule.Data()) {
    throw Napi::Error::New(info.Env(), "expected an unconsumed capsule");
  }
  held = at::fromDLPackVersioned(std::exchange(*capsule.Data(), nullptr), {});
}

Napi::Value give(Info info) {
  auto capsule = Capsule::New(info.Env(), new DLManagedTensorVersioned*(toDLPackVersioned(held)),
                              [](Napi::Env, DLManagedTensorVersioned** slot) {
                                if (*slot) (*slot)->deleter(*slot);
                                delete slot;
                              });
  capsule.TypeTag(&kTag);
  return capsule;
}

// Holds a view of the float32 numbers 0 to 999: device, shape, strides, offset.
void make(Info info) {
  const at::Device device(info[0].ToString().Utf8Value());
  held = at::arange(1000, at::kFloat)
             .to(device)
             .as_strided(integers(info[1]), integers(info[2]), info[3].ToNumber().Int64Value());
}

Napi::Value values(Info info) {
  const at::Tensor flat = held.to(at::kDouble).cpu().contiguous();
  auto array = Napi::Array::New(info.Env());
  for (uint32_t i = 0; i < flat.numel(); i++) array[i] = flat.const_data_ptr<double>()[i];
  return array;
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  const auto define = [&](const char* name, auto function) {
    exports[name] = Napi::Function::New(env, function);
  };
  define("take", take);
  define("give", give);
  define("make", make);
  define("values", values);
  define("negate", [](Info) { held.neg_(); });
  define("dtype", [](Info info) {
    return Napi::String::New(info.Env(), c10::toString(held.scalar_type()));
  });
  define("storageHolders", [](Info info) {
    return Napi::Number::New(info.Env(), held.use_count() + held.storage().use_count());
  });
  define("drop", [](Info) { std::thread([] { held.reset(); }).join(); });
  return exports;
}

}  // namespace

NODE_API_MODULE(torch_peer, initialize)
