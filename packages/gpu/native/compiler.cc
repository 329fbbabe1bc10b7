#include "compiler.h"

#include <stdexcept>

namespace gpu {
namespace {

struct Program {
  const Compiler& compiler;
  ProgramHandle handle = nullptr;

  ~Program() {
    if (handle) compiler.destroyProgram.attempt(&handle);
  }

  template <class GetSize, class Get>
  std::string output(const GetSize& getSize, const Get& get) const {
    size_t size = 0;
    getSize(handle, &size);
    std::string bytes(size, '\0');
    get(handle, bytes.data());
    return bytes;
  }
};

/** A compiler's statuses are not the driver's, so they leave here as text. */
std::runtime_error explain(const Compiler& compiler, const Failure& failure,
                           const std::string& log = "") {
  return std::runtime_error(failure.call + " failed with " +
                            compiler.getErrorName.attempt(failure.status) + "\n" + log.c_str());
}

}  // namespace

std::vector<int> Compiler::version() const try {
  if (!getVersion) return {};
  int major = 0, minor = 0;
  getVersion(&major, &minor);
  return {major, minor};
} catch (const Failure& failure) {
  throw explain(*this, failure);
}

std::vector<Blob> Compiler::compile(const std::string& name, const std::string& source,
                                    const std::map<std::string, std::string>& headers,
                                    const std::vector<std::string>& options,
                                    const std::vector<std::string>& expressions) const {
  std::vector<const char*> headerNames, headerTexts, optionTexts;
  for (const auto& [headerName, text] : headers) {
    headerNames.push_back(headerName.c_str());
    headerTexts.push_back(text.c_str());
  }
  for (const auto& option : options) optionTexts.push_back(option.c_str());

  Program program{*this};
  std::string log;
  try {
    createProgram(&program.handle, source.c_str(), name.c_str(), headers.size(), headerTexts.data(),
                  headerNames.data());
    for (const auto& expression : expressions) addExpression(program.handle, expression.c_str());
    const Status status =
        compileProgram.attempt(program.handle, options.size(), optionTexts.data());
    log = program.output(getLogSize, getLog);
    compileProgram.check(status);
    std::vector<Blob> outputs{{program.output(getImageSize, getImage)}};
    for (const auto& expression : expressions) {
      const char* symbol = "";
      getSymbol(program.handle, expression.c_str(), &symbol);
      outputs.push_back({symbol});
    }
    return outputs;
  } catch (const Failure& failure) {
    throw explain(*this, failure, log);
  }
}

std::vector<std::string> CodeGenerator::targets() const try {
  size_t count = 0;
  countTargets(&count);
  std::vector<const char*> names(count);
  for (size_t i = 0; i < count; i++) getTarget(i, &names[i]);
  return {names.begin(), names.end()};
} catch (const Failure& failure) {
  throw std::runtime_error(failure.call + " failed with " + std::to_string(failure.status));
}

}  // namespace gpu
