// The threads behind promises. They start when first needed and sleep while there is no work.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <thread>

#include "event.h"

namespace gpu {

/** Runs slow calls, each on a thread of its own up to a limit. */
class JobThreads {
 public:
  /** `job` must not throw. */
  void run(std::function<void()> job);
  /** Waits for the jobs that have started. No other job ever starts. */
  void stop();

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> jobs_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  bool stopped_ = false;
};

/**
 * Watches any number of events from one thread. Polling is what lets it report them in any order,
 * see a fault (after which a driver calls no host function), and stop at any moment.
 */
class EventPoller {
 public:
  /** Called on the poller's thread, with the failure if there was one. It must not throw. */
  using Done = std::function<void(std::exception_ptr)>;

  void watch(std::shared_ptr<const Event> event, Done done);
  /** Forgets the waits that are left. */
  void stop();

 private:
  using Clock = std::chrono::steady_clock;

  struct Wait {
    std::shared_ptr<const Event> event;
    unsigned records;
    Done done;

    bool settle() const;
  };

  void poll();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Wait> arrivals_;
  std::thread thread_;
  bool stopped_ = false;
};

}  // namespace gpu
