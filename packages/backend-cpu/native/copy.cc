#include "copy.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace ferry {

using TileLoop = void(const Copy& copy, void* scratch, int64_t begin, int64_t end);
namespace baseline {
TileLoop copyTiles;
}
namespace avx2 {
TileLoop copyTiles;
}
namespace avx512 {
TileLoop copyTiles;
}

#ifdef __x86_64__
constexpr TileLoop* kTileLoops[] = {baseline::copyTiles, avx2::copyTiles, avx512::copyTiles};

int countInstructionSets() {
  unsigned eax, ebx, ecx, edx;
  const bool hasF16c = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
  if (!hasF16c || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 1;
  // Asking for VBMI also leaves out the first AVX-512 processors, which slow down to run it.
  const bool hasAvx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                         __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi");
  return hasAvx512 ? 3 : 2;
}
#else
constexpr TileLoop* kTileLoops[] = {baseline::copyTiles};

int countInstructionSets() { return 1; }
#endif

void copyTiles(const Copy& copy, int64_t begin, int64_t end) {
  // Too large for the stack of a JavaScript thread.
  alignas(64) static thread_local char scratch[kScratchBytes];
  kTileLoops[copy.instructionSet](copy, scratch, begin, end);
}

void decodeCopy(const double* numbers, Copy& copy) {
  const auto next = [&] { return static_cast<int64_t>(*numbers++); };
  const auto nextInt = [&] { return static_cast<int>(*numbers++); };
  copy.dst = reinterpret_cast<char*>(next());
  copy.src = reinterpret_cast<const char*>(next());
  copy.instructionSet = nextInt();
  copy.streaming = next() != 0;
  copy.distant = next() != 0;
  copy.direct = next() != 0;
  copy.conversion = {nextInt(), nextInt(), nextInt()};
  copy.dstWidth = next();
  copy.srcWidth = next();
  copy.pack = static_cast<Pack>(nextInt());
  copy.unpack = static_cast<Unpack>(nextInt());
  copy.cell = next();
  copy.rowRun = next();
  copy.scaling = {static_cast<Along>(nextInt()), next(), next(), nullptr};

  int dimCount = 0;
  const auto nextAxis = [&] {
    Axis axis{dimCount, nextInt(), 1, next()};
    while (dimCount < axis.firstDim + axis.rank) {
      copy.dims[dimCount] = {next(), next(), next()};
      axis.size *= copy.dims[dimCount++].size;
    }
    return axis;
  };
  copy.columns = nextAxis();
  copy.rows = nextAxis();
  copy.outer = nextAxis();
}

}  // namespace ferry
