// The driver's functions for kernels, which run on the emulator whatever image was loaded, and a
// run-time compiler whose images are only labels. So no test needs a CUDA toolkit.
#include <cstring>

#include "emulator.h"
#include "machine.h"
#include "user-kernels.h"

namespace {

// A real driver learns a struct's size from the image. This is that of the whole buffer.
constexpr size_t kParameterBytes = 4096;
constexpr unsigned kMaxThreads = 1024;
constexpr char kLabel[] = "stand-in image";

struct Kernel {
  const Context* context;
  /** Null for a user's kernel. */
  const EmulatedKernel* code;
};

struct Module {
  const Context* context;
  /** Only a real compiler's image can hold a user's kernel. */
  bool isReal;
  std::map<std::string, Kernel> kernels = {};
};

auto& modules = *new std::deque<Module>;

bool isImage(const char* bytes) {
  for (const char* magic : {kLabel, "\x50\xED\x55\xBA", "\177ELF"}) {
    if (std::strncmp(bytes, magic, std::strlen(magic)) == 0) return true;
  }
  return false;
}

void checkOwner(Machine& m, const Context* owner) {
  if (owner != &m.currentContext()) m.refuse(kInvalidHandle, "the code is of another context");
}

/** Every kernel's struct starts with its destination. The next word is its source, if it has one.
 */
std::vector<Address> checkOperands(Machine& m, const Address* words) {
  if (!findBlock(m.allocations, words[0])) m.refuse(kInvalidValue, "no device memory to write");
  const Context& context = m.currentContext();
  for (Address operand : {words[0], words[1]}) {
    const auto* block = findBlock(m.allocations, operand);
    if (block && block->second.context != &context && !context.peers.count(block->second.context)) {
      m.refuse(kInvalidValue, "the memory is of another context, with no peer access");
    }
  }
  return {words[0], words[1]};
}

}  // namespace

EXPORT int cuModuleLoadData(Module** module, const void* image) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    const auto* bytes = static_cast<const char*>(image);
    if (!isImage(bytes)) throw kInvalidImage;
    *module = &modules.emplace_back(Module{&m.currentContext(), bytes[0] == '\177'});
  });
}

EXPORT int cuModuleGetFunction(Kernel** kernel, Module* module, const char* name) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    checkOwner(m, module->context);
    const EmulatedKernel* code = emulator_find(name);
    if (!code && !module->isReal) throw kNotFound;
    *kernel = &(module->kernels[name] = {module->context, code});
  });
}

// Each module lists one kernel, which is enough to see a caller load what is listed.

EXPORT int cuModuleGetFunctionCount(unsigned* count, Module*) {
  return enter(__func__, Needs::kContext, [&](Machine&) { *count = 1; });
}

EXPORT int cuModuleEnumerateFunctions(Kernel** kernels, unsigned, Module* module) {
  return enter(__func__, Needs::kContext,
               [&](Machine&) { *kernels = &(module->kernels[""] = {module->context, nullptr}); });
}

EXPORT int cuFuncLoad(Kernel* kernel) {
  return enter(__func__, Needs::kContext, [&](Machine& m) { checkOwner(m, kernel->context); });
}

EXPORT int cuLaunchKernel(Kernel* kernel, unsigned blocks, unsigned blocksY, unsigned blocksZ,
                          unsigned threads, unsigned threadsY, unsigned threadsZ,
                          unsigned sharedBytes, void* stream, void** arguments, void** extra) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    checkOwner(m, kernel->context);
    if (!kernel->code) {
      const LaunchSizes sizes = {blocks,   blocksY,  blocksZ,    threads,
                                 threadsY, threadsZ, sharedBytes};
      return echoLaunch(m, sizes, arguments, stream);
    }
    const bool isFlat = blocksY == 1 && blocksZ == 1 && threadsY == 1 && threadsZ == 1;
    if (!isFlat || sharedBytes || extra || blocks == 0 || threads == 0 || threads > kMaxThreads) {
      m.refuse(kInvalidValue, "a launch of the wrong form");
    }
    struct alignas(16) {
      Address words[kParameterBytes / sizeof(Address)];
    } parameters;
    std::memcpy(&parameters, arguments[0], kParameterBytes);
    const auto run = [=, &m, context = &m.currentContext(), code = kernel->code] {
      if (const char* fault = emulator_launch(code, blocks, threads, &parameters)) {
        m.note(fault);
        context->fault = kIllegalAddress;
      }
    };
    m.enqueue(stream, {run, checkOperands(m, parameters.words)});
  });
}

struct Program {
  std::string image;
  std::string log = {};
};

EXPORT int nvrtcVersion(int* major, int* minor) {
  return enter(__func__, Needs::kNothing, [&](Machine& m) {
    *major = 0;
    *minor = m.settings["compilerMinor"];
  });
}

EXPORT const char* nvrtcGetErrorString(int) { return "NVRTC_ERROR_COMPILATION"; }

EXPORT int nvrtcCreateProgram(Program** program, const char*, const char* name, int,
                              const char* const*, const char* const*) {
  *program = new Program{std::string(kLabel) + " of " + name};
  return kSuccess;
}

EXPORT int nvrtcDestroyProgram(Program** program) {
  delete *program;
  return kSuccess;
}

EXPORT int nvrtcCompileProgram(Program* program, int, const char* const*) {
  const int status = enter(__func__, Needs::kNothing, [](Machine&) {});
  if (status != kSuccess) program->log = "the stand-in compiler was told to fail";
  return status;
}

EXPORT int nvrtcGetProgramLogSize(Program* program, size_t* size) {
  *size = program->log.size() + 1;
  return kSuccess;
}

EXPORT int nvrtcGetProgramLog(Program* program, char* log) {
  std::strcpy(log, program->log.c_str());
  return kSuccess;
}

EXPORT int nvrtcGetCUBINSize(Program* program, size_t* size) {
  *size = program->image.size();
  return kSuccess;
}

EXPORT int nvrtcGetCUBIN(Program* program, char* image) {
  program->image.copy(image, program->image.size());
  return kSuccess;
}
