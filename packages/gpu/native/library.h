// A vendor's shared library, opened at run time. TypeScript supplies the name of every symbol.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace gpu {

class Context;

/** A vendor's result code. Zero is success. */
using Status = int;

/** Thrown for a call that did not succeed. TypeScript decides what the status means. */
struct Failure {
  std::string call;
  Status status;
  const Context* context;
};

/** The vendor's symbol for each of our keys. */
using SymbolNames = std::map<std::string, std::string>;

class Library {
 public:
  enum class Need { kRequired, kOptional };

  class Symbol {
   public:
    Symbol(Library* library, const char* key, Need need = Need::kRequired);
    Symbol(const Symbol&) = delete;
    explicit operator bool() const { return address_ != nullptr; }
    const void* address() const { return address_; }

    void check(Status status, const Context* context = nullptr) const {
      if (status != 0) throw Failure{name_, status, context};
    }

   protected:
    void* address_ = nullptr;

   private:
    friend Library;
    const char* key_;
    Need need_;
    std::string name_;
  };

  template <class Prototype>
  class Function;

  template <class Result, class... Parameters>
  class Function<Result(Parameters...)> : public Symbol {
   public:
    using Prototype = Result(Parameters...);
    using Symbol::Symbol;

    Result attempt(Parameters... arguments) const {
      return reinterpret_cast<Prototype*>(address_)(arguments...);
    }
    void operator()(Parameters... arguments) const { check(attempt(arguments...)); }
  };

  /**
   * One instance for each library in the process. It is never destroyed, because a driver must
   * not be called or unloaded while the process exits.
   */
  template <class Kind>
  static Kind* open(const std::string& path, const SymbolNames& names) {
    static auto& mutex = *new std::mutex;
    static auto& opened = *new std::map<void*, std::unique_ptr<Kind>>;
    void* handle = load(path);
    std::lock_guard lock(mutex);
    auto& library = opened[handle];
    if (!library) {
      auto fresh = std::make_unique<Kind>();
      fresh->resolve(handle, names);
      library = std::move(fresh);
    }
    return library.get();
  }

 private:
  static void* load(const std::string& path);
  void resolve(void* handle, const SymbolNames& names);

  std::vector<Symbol*> symbols_;
};

}  // namespace gpu
