// The functions that src/addon.ts declares, each made from a C++ function's own signature.
#include <tuple>

#include "compiler.h"
#include "exit-guard.h"
#include "ipc.h"
#include "session.h"

namespace gpu {
namespace {

/**
 * The arguments that JavaScript passes. For a method of `Resources` the session supplies the
 * object; for any other method, the first argument is the object's address.
 */
template <class Result, class... Parameters>
std::tuple<std::decay_t<Parameters>...> argumentsOf(Result (*)(Parameters...));

template <class Result, class Owner, class... Parameters>
std::tuple<Owner*, std::decay_t<Parameters>...> argumentsOf(Result (Owner::*)(Parameters...));

template <class Result, class Owner, class... Parameters>
std::tuple<Owner*, std::decay_t<Parameters>...> argumentsOf(Result (Owner::*)(Parameters...) const);

Session& sessionOf(const Napi::CallbackInfo& info) { return *static_cast<Session*>(info.Data()); }

template <class T>
T readArgument(const Napi::CallbackInfo& info, size_t& next) {
  if constexpr (std::is_same_v<T, Resources*>) {
    return &sessionOf(info).resources;
  } else {
    return fromJs<T>(info[next++]);
  }
}

template <class... Types>
std::tuple<Types...> readArguments(const Napi::CallbackInfo& info, size_t next,
                                   std::tuple<Types...>*) {
  // Braces evaluate from left to right.
  return std::tuple<Types...>{readArgument<Types>(info, next)...};
}

template <auto function>
auto readArguments(const Napi::CallbackInfo& info, size_t first) {
  return readArguments(info, first, static_cast<decltype(argumentsOf(function))*>(nullptr));
}

template <auto function, class Arguments>
auto invoke(const Arguments& arguments) {
  if constexpr (std::is_void_v<decltype(std::apply(function, arguments))>) {
    std::apply(function, arguments);
    return Nothing{};
  } else {
    return std::apply(function, arguments);
  }
}

template <auto function>
Napi::Value callNow(const Napi::CallbackInfo& info) {
  return toJs(info.Env(), invoke<function>(readArguments<function>(info, 0)));
}

double ticketOf(const Napi::CallbackInfo& info) { return info[0].As<Napi::Number>(); }

template <auto function>
Napi::Value callLater(const Napi::CallbackInfo& info) {
  auto work = [arguments = readArguments<function>(info, 1)](Outcome& outcome) {
    auto result = invoke<function>(arguments);
    if constexpr (!std::is_same_v<decltype(result), Nothing>) {
      outcome.result = [result = std::move(result)](Napi::Env env) { return toJs(env, result); };
    }
  };
  sessionOf(info).runLater(info.Env(), ticketOf(info), std::move(work));
  return {};
}

Napi::Value whenDone(const Napi::CallbackInfo& info) {
  sessionOf(info).whenDone(info.Env(), ticketOf(info), fromJs<Resources::Id>(info[1]));
  return {};
}

Napi::Value stopThreads(const Napi::CallbackInfo& info) {
  sessionOf(info).stopThreads();
  return {};
}

/** Turns whatever `callback` throws into a JavaScript exception. */
template <Napi::Value (*callback)(const Napi::CallbackInfo&)>
Napi::Value guarded(const Napi::CallbackInfo& info) {
  try {
    return callback(info);
  } catch (const Napi::Error&) {
    throw;
  } catch (...) {
    throw Napi::Error(info.Env(), sessionOf(info).errorFor(info.Env(), std::current_exception()));
  }
}

struct Exports {
  Session* session;
  Napi::Object now;
  Napi::Object later;

  template <Napi::Value (*callback)(const Napi::CallbackInfo&)>
  void define(Napi::Object target, const char* name) {
    target[name] = Napi::Function::New<guarded<callback>>(target.Env(), name, session);
  }

  template <auto function>
  void quick(const char* name) {
    define<callNow<function>>(now, name);
  }

  template <auto function>
  void slow(const char* name) {
    quick<function>(name);
    define<callLater<function>>(later, name);
  }
};

Napi::Value createSession(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  Session* session = Session::create(info[0].As<Napi::ArrayBuffer>(), info[1].As<Napi::Function>(),
                                     info[2].As<Napi::Function>());
  Exports exports{session, Napi::Object::New(env), Napi::Object::New(env)};

  exports.slow<&Library::open<Driver>>("openDriver");
  exports.slow<&guardExit>("guardExit");
  exports.slow<&Driver::start>("start");
  exports.slow<&Driver::openContext>("openContext");
  exports.slow<&Context::loadModule>("loadModule");
  exports.slow<&Context::preloadKernels>("preloadKernels");
  exports.slow<&Context::synchronize>("synchronizeContext");
  exports.slow<&Resources::allocate>("allocate");
  exports.slow<&Resources::pin>("pin");
  exports.slow<&Library::open<Compiler>>("openCompiler");
  exports.slow<&Compiler::compile>("compile");
  exports.slow<&Library::open<CodeGenerator>>("openCodeGenerator");

  exports.quick<&Compiler::version>("compilerVersion");
  exports.quick<&CodeGenerator::targets>("targets");
  exports.quick<&Driver::version>("driverVersion");
  exports.quick<&Driver::explain>("explain");
  exports.quick<&Driver::deviceCount>("deviceCount");
  exports.quick<&Driver::deviceName>("deviceName");
  exports.quick<&Driver::totalMemory>("totalMemory");
  exports.quick<&Driver::attribute>("attribute");
  exports.quick<&Driver::properties>("properties");
  exports.quick<&Driver::canAccessPeer>("canAccessPeer");
  exports.quick<&Context::memoryInfo>("memoryInfo");
  exports.quick<&Context::enablePeerAccess>("enablePeerAccess");
  exports.quick<&Resources::free>("free");
  exports.quick<&Resources::unpin>("unpin");
  exports.quick<&Resources::write>("write");
  exports.quick<&Resources::read>("read");
  exports.quick<&Resources::copy>("copy");
  exports.quick<&Resources::copyPeer>("copyPeer");
  exports.quick<&Resources::findKernel>("findKernel");
  exports.quick<&Resources::kernelAttribute>("kernelAttribute");
  exports.quick<&Resources::setKernelAttribute>("setKernelAttribute");
  exports.quick<&Resources::launch>("launch");
  exports.quick<&Resources::launchGrid>("launchGrid");
  exports.quick<&Resources::createStream>("createStream");
  exports.quick<&Resources::synchronizeStream>("synchronizeStream");
  exports.quick<&Resources::wait>("wait");
  exports.quick<&Resources::createEvent>("createEvent");
  exports.quick<&Resources::destroyEvent>("destroyEvent");
  exports.quick<&Resources::record>("record");
  exports.quick<&Resources::query>("query");
  exports.quick<&Resources::synchronizeEvent>("synchronizeEvent");
  exports.quick<&Resources::elapsed>("elapsed");

  exports.quick<&Context::enter>("enterContext");
  exports.quick<&Driver::restoreContext>("restoreContext");
  exports.quick<&Resources::streamHandle>("streamHandle");
  exports.quick<&Resources::holdBack>("holdBack");
  exports.quick<&Resources::keep>("keep");
  exports.quick<&Resources::keepPinned>("keepPinned");
  exports.quick<&exportMemory>("exportMemory");
  exports.quick<&Resources::openMemory>("openMemory");

  exports.define<whenDone>(exports.later, "whenDone");
  exports.define<stopThreads>(exports.now, "stopThreads");

  auto both = Napi::Object::New(env);
  both["now"] = exports.now;
  both["later"] = exports.later;
  return both;
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports["createSession"] = Napi::Function::New<createSession>(env, "createSession");
  return exports;
}

}  // namespace

NODE_API_MODULE(gpu, initialize)

}  // namespace gpu
