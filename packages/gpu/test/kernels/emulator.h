// Runs the GPU kernels on the CPU, for tests. Build `emulatorUnits` of build.mjs into a library.
#pragma once
#include <stddef.h>

typedef struct EmulatedKernel EmulatedKernel;

#ifdef __cplusplus
extern "C" {
#endif

// Null if no kernel has that name.
const EmulatedKernel* emulator_find(const char* name);

// Runs a whole grid on the calling thread; device addresses are host addresses. `parameters` points
// at the kernel's struct. Returns null, or a description of the first fault. Thread-safe.
const char* emulator_launch(const EmulatedKernel* kernel, unsigned blocks, unsigned threads,
                            const void* parameters);

// Makes it a fault for this thread's launches to touch bytes in [begin, end) other than those in
// [allowed_begin, allowed_end). An empty range lifts the rule.
void emulator_fence(const char* begin, const char* end, const char* allowed_begin,
                    const char* allowed_end);

#ifdef __cplusplus
}
#endif
