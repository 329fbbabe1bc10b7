// The few V8 functions that Node-API has no match for. Node.js exports them under the same names
// in every supported version, so declaring them here keeps one binary good for all, with no V8
// headers. A napi_value has the bits of a Local, and a Local's pointer is its methods' `this`.
#pragma once

#include <cstddef>
#include <memory>

#pragma GCC visibility push(default)
namespace v8 {

template <class T>
struct Local {
  T* handle;
};

class Isolate {
 public:
  static Isolate* GetCurrent();
  void LowMemoryNotification();
};

class BackingStore {
 public:
  using Deleter = void (*)(void* data, size_t length, void* context);

  ~BackingStore();
  // The object is larger than this declaration says, so a sized delete would be wrong.
  void operator delete(void* store) { ::operator delete(store); }
  // V8 knows this deleter, and does not count such a store towards its next collection.
  static void EmptyDeleter(void* data, size_t length, void* context);
};

class ArrayBuffer {
 public:
  // The deleter runs on any thread, once no buffer in any worker uses the store.
  static std::unique_ptr<BackingStore> NewBackingStore(void* data, size_t length,
                                                       BackingStore::Deleter deleter,
                                                       void* context);
  static Local<ArrayBuffer> New(Isolate* isolate, std::shared_ptr<BackingStore> store);
  std::shared_ptr<BackingStore> GetBackingStore();
};

class SharedArrayBuffer {
 public:
  static std::unique_ptr<BackingStore> NewBackingStore(void* data, size_t length,
                                                       BackingStore::Deleter deleter,
                                                       void* context);
  static Local<SharedArrayBuffer> New(Isolate* isolate, std::shared_ptr<BackingStore> store);
  std::shared_ptr<BackingStore> GetBackingStore();
};

}  // namespace v8
#pragma GCC visibility pop
