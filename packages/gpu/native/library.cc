#include "library.h"

#include <dlfcn.h>

#include <stdexcept>

namespace gpu {

Library::Symbol::Symbol(Library* library, const char* key, Need need) : key_(key), need_(need) {
  library->symbols_.push_back(this);
}

void* Library::load(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!handle) throw std::runtime_error(dlerror());
  return handle;
}

void Library::resolve(void* handle, const SymbolNames& names) {
  for (Symbol* symbol : symbols_) {
    const auto named = names.find(symbol->key_);
    symbol->name_ = named == names.end() ? symbol->key_ : named->second;
    if (named != names.end()) symbol->address_ = dlsym(handle, symbol->name_.c_str());
    if (!*symbol && symbol->need_ == Need::kRequired) {
      throw std::runtime_error("it has no function " + symbol->name_);
    }
  }
}

}  // namespace gpu
