// Blocks run one after another. A block's threads run in turn on one fiber, until one stops at a
// barrier and keeps that fiber; the next then starts on a new one.
#include <stdint.h>
#include <ucontext.h>

#include <deque>
#include <memory>

#include "device.h"

__thread GridIndex threadIdx, blockIdx;

namespace {

constexpr size_t kStackBytes = 64 * 1024;
constexpr unsigned kMaxThreads = 1024;

struct Fiber {
  ucontext_t context;
  std::unique_ptr<char[]> stack{new char[kStackBytes]};
  unsigned thread;
};

struct Grid {
  const EmulatedKernel* kernel;
  const void* parameters;
  unsigned threads;
  unsigned started = 0;
  ucontext_t scheduler = {};
  Fiber* running = nullptr;
  std::deque<Fiber*> waiting = {};
  const char* fault = nullptr;
};

struct Fence {
  const char *begin, *end, *allowed_begin, *allowed_end;
};

const EmulatedKernel* kernels;
__thread Grid* grid;
__thread Fence fence;

void runThreads() {
  while (grid->started < grid->threads) {
    threadIdx.x = grid->running->thread = grid->started++;
    grid->kernel->run(grid->parameters);
  }
}

void resume(Fiber& fiber) {
  grid->running = &fiber;
  threadIdx.x = fiber.thread;
  swapcontext(&grid->scheduler, &fiber.context);
}

void start(Fiber& fiber) {
  getcontext(&fiber.context);
  fiber.context.uc_stack.ss_sp = fiber.stack.get();
  fiber.context.uc_stack.ss_size = kStackBytes;
  fiber.context.uc_link = &grid->scheduler;
  makecontext(&fiber.context, runThreads, 0);
  resume(fiber);
}

void runBlock() {
  thread_local std::deque<Fiber> fibers;
  grid->started = 0;
  for (size_t used = 0; grid->started < grid->threads; used++) {
    start(used < fibers.size() ? fibers[used] : fibers.emplace_back());
  }
  for (; !grid->waiting.empty(); grid->waiting.pop_front()) resume(*grid->waiting.front());
}

// Abandons the current thread, before its access can do harm.
void fail(const char* fault) {
  if (!grid->fault) grid->fault = fault;
  setcontext(&grid->scheduler);
}

}  // namespace

EmulatedKernel::EmulatedKernel(const char* name, void (*run)(const void*))
    : name(name), run(run), next(kernels) {
  kernels = this;
}

void __syncthreads() {
  grid->waiting.push_back(grid->running);
  swapcontext(&grid->running->context, &grid->scheduler);
}

// Threads resume in order, so none replaces its value before the threads below it have read that.
unsigned __shfl_down(unsigned value, unsigned distance, unsigned width) {
  thread_local unsigned values[kMaxThreads];
  values[threadIdx.x] = value;
  __syncthreads();
  return threadIdx.x % width + distance < width ? values[threadIdx.x + distance] : value;
}

void checkAccess(const char* address, int nbytes) {
  if (reinterpret_cast<uintptr_t>(address) & (nbytes - 1)) fail("misaligned access");
  const bool fenced = address < fence.end && address + nbytes > fence.begin;
  if (fenced && (address < fence.allowed_begin || address + nbytes > fence.allowed_end)) {
    fail("access out of bounds");
  }
}

const EmulatedKernel* emulator_find(const char* name) {
  const EmulatedKernel* kernel = kernels;
  while (kernel && strcmp(kernel->name, name) != 0) kernel = kernel->next;
  return kernel;
}

const char* emulator_launch(const EmulatedKernel* kernel, unsigned blocks, unsigned threads,
                            const void* parameters) {
  if (blocks == 0 || threads == 0) return "empty grid";
  Grid launched{kernel, parameters, threads};
  grid = &launched;
  for (blockIdx.x = 0; blockIdx.x < blocks && !launched.fault; blockIdx.x++) runBlock();
  grid = nullptr;
  return launched.fault;
}

void emulator_fence(const char* begin, const char* end, const char* allowed_begin,
                    const char* allowed_end) {
  fence = {begin, end, allowed_begin, allowed_end};
}
