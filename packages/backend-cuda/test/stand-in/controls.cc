// The same library is also an addon, through which tests steer it. index.mjs lists the functions.
#include <napi.h>

#include "machine.h"

namespace {

using Info = const Napi::CallbackInfo&;

template <class Counts>
Napi::Object toObject(Napi::Env env, const Counts& counts) {
  auto object = Napi::Object::New(env);
  for (const auto& [name, count] : counts) object[name] = static_cast<double>(count);
  return object;
}

Napi::Value configure(Machine& m, Info info) {
  const auto settings = info[0].As<Napi::Object>();
  for (auto& [name, value] : m.settings) {
    if (settings.Has(name)) value = settings.Get(name).ToNumber().Int64Value();
  }
  return {};
}

Napi::Value inject(Machine& m, Info info) {
  const auto options = info[2].IsObject() ? info[2].ToObject() : Napi::Object::New(info.Env());
  m.injections.push_back({info[0].ToString(), Status(info[1].ToNumber().Int32Value()),
                          options.Get("skip").ToNumber().Int32Value(),
                          options.Get("sticky").ToBoolean()});
  return {};
}

Napi::Value disarm(Machine& m, Info info) {
  const size_t left = m.injections.size();
  m.injections.clear();
  return Napi::Value::From(info.Env(), left);
}

Napi::Value delay(Machine& m, Info info) {
  m.delaysInMilliseconds[info[0].ToString()] = info[1].ToNumber();
  return {};
}

Napi::Value stall(Machine& m, Info info) {
  m.stalling = info[0].ToBoolean();
  return {};
}

Napi::Value resume(Machine& m, Info) {
  m.stalling = false;
  for (const auto& [handle, stream] : m.streams) {
    for (Work& work : stream->queue) work.stalled = false;
  }
  return {};
}

Napi::Value live(Machine& m, Info info) {
  size_t queued = 0;
  for (const auto& [handle, stream] : m.streams) queued += stream->queue.size();
  const std::map<std::string, size_t> counts = {
      {"contexts", m.contexts.size()}, {"allocations", m.allocations.size()},
      {"pins", m.pins.size()},         {"streams", m.streams.size()},
      {"events", m.events.size()},     {"queued", queued}};
  return toObject(info.Env(), counts);
}

Napi::Value calls(Machine& m, Info info) { return toObject(info.Env(), m.calls); }
Napi::Value callsHere(Machine&, Info info) { return toObject(info.Env(), callsOnThisThread); }

Napi::Value violations(Machine& m, Info info) {
  auto list = Napi::Array::New(info.Env());
  for (const auto& violation : m.violations) list[list.Length()] = violation;
  return list;
}

Napi::Value contextsHere(Machine&, Info info) {
  auto list = Napi::Array::New(info.Env());
  for (const Context* context : contextStack) list[list.Length()] = context->device;
  return list;
}

Napi::Value pushForeignContext(Machine&, Info) {
  static Context foreign{-1};
  contextStack.push_back(&foreign);
  return {};
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  const std::map<std::string, Napi::Value (*)(Machine&, Info)> controls = {
      {"configure", configure},
      {"inject", inject},
      {"disarm", disarm},
      {"delay", delay},
      {"stall", stall},
      {"resume", resume},
      {"live", live},
      {"calls", calls},
      {"callsHere", callsHere},
      {"violations", violations},
      {"contextsHere", contextsHere},
      {"pushForeignContext", pushForeignContext}};
  for (const auto& [name, control] : controls) {
    exports[name] = Napi::Function::New(env, [control = control](Info info) {
      std::lock_guard lock(machine().mutex);
      return control(machine(), info);
    });
  }
  return exports;
}

}  // namespace

NODE_API_MODULE(stand_in, initialize)
