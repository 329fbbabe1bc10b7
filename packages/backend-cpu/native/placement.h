#pragma once

#include <sched.h>

#include <atomic>
#include <vector>

namespace ferry {

// Keeps the pool's threads on different cores. Linux may wake a thread on its waker's core while
// others are idle, above all in a virtual machine, and leave it there for longer than a copy takes.
// No thread stays pinned, so the scheduler is still free to move them afterwards.
class Placement {
 public:
  explicit Placement(int seats) : cores_(seats) {
    for (int seat = 0; seat < seats; seat++) leave(seat);
  }

  void leave(int seat) { cores_[seat].store(kNone, std::memory_order_relaxed); }

#ifdef __linux__
  // Notes the calling thread's core.
  void stay(int seat) { cores_[seat].store(sched_getcpu(), std::memory_order_relaxed); }

  // First moves the calling thread to a free core, if another seat has its own.
  void settle(int seat) {
    leave(seat);
    cpu_set_t taken, allowed, vacant;
    CPU_ZERO(&taken);
    for (const auto& entry : cores_) {
      const int core = entry.load(std::memory_order_relaxed);
      if (core != kNone) CPU_SET(core, &taken);
    }
    const int core = sched_getcpu();
    if (CPU_ISSET(core, &taken) && sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
      CPU_AND(&taken, &taken, &allowed);
      CPU_XOR(&vacant, &allowed, &taken);
      const bool moved = sched_setaffinity(0, sizeof vacant, &vacant) == 0;
      if (moved) sched_setaffinity(0, sizeof allowed, &allowed);
    }
    stay(seat);
  }
#else
  void stay(int) {}
  void settle(int) {}
#endif

 private:
  static constexpr int kNone = -1;

  std::vector<std::atomic<int>> cores_;
};

}  // namespace ferry
