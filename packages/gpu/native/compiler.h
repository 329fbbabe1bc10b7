// The vendor's run-time compiler. Any thread may use it.
#pragma once

#include "driver.h"

namespace gpu {

using ProgramHandle = struct OpaqueProgram*;

class Compiler : public Library {
 public:
  Function<Status(int*, int*)> getVersion{this, "getVersion", Need::kOptional};
  Function<const char*(Status)> getErrorName{this, "getErrorName"};
  Function<Status(ProgramHandle*, const char*, const char*, int, const char* const*,
                  const char* const*)>
      createProgram{this, "createProgram"};
  Function<Status(ProgramHandle*)> destroyProgram{this, "destroyProgram"};
  Function<Status(ProgramHandle, int, const char* const*)> compileProgram{this, "compileProgram"};
  Function<Status(ProgramHandle, const char*)> addExpression{this, "addExpression"};
  Function<Status(ProgramHandle, const char*, const char**)> getSymbol{this, "getSymbol"};
  Function<Status(ProgramHandle, size_t*)> getLogSize{this, "getLogSize"};
  Function<Status(ProgramHandle, char*)> getLog{this, "getLog"};
  Function<Status(ProgramHandle, size_t*)> getImageSize{this, "getImageSize"};
  Function<Status(ProgramHandle, char*)> getImage{this, "getImage"};

  /** Major, then minor, or nothing if the compiler cannot tell. */
  std::vector<int> version() const;
  /**
   * Returns the image, then the symbol of the kernel that each of `expressions` names. `headers`
   * maps each name that may be included to its text. A failure carries the log.
   */
  std::vector<Blob> compile(const std::string& name, const std::string& source,
                            const std::map<std::string, std::string>& headers,
                            const std::vector<std::string>& options,
                            const std::vector<std::string>& expressions) const;
};

/** The library that generates a compiler's code, and so knows which GPUs it can serve. */
class CodeGenerator : public Library {
 public:
  Function<Status(size_t*)> countTargets{this, "countTargets"};
  Function<Status(size_t, const char**)> getTarget{this, "getTarget"};

  std::vector<std::string> targets() const;
};

}  // namespace gpu
