#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "placement.h"

namespace ferry {

// Cuts the units [0, total) into pieces of `grain`. The first piece is short by `shift`.
struct Split {
  int64_t total;
  int64_t grain;
  int64_t shift;
};

// Does the units [begin, end). Returns 0, or an error that cancels the pieces not yet started.
using Work = std::function<int(int64_t begin, int64_t end)>;

// Runs jobs piece by piece, in the order submitted, except that a long job takes turns with the
// others. The threads are detached, so a pool must never be destroyed.
class Pool {
 public:
  class Job;
  using JobRef = std::shared_ptr<Job>;

  // `threads` counts the caller of `wait`. With `standIn`, one more thread takes that caller's
  // place while there are detached jobs.
  Pool(int threads, bool standIn);
  ~Pool() = delete;

  int threads() const { return threads_; }

  // The split has at least one unit.
  JobRef submit(Split split, Work work);
  // Helps with the job until it is done, and returns its first error.
  int wait(const JobRef& job);
  // Finishes the job without the caller's help, then calls `onDone` on any thread. Once a job.
  void detach(const JobRef& job, std::function<void()> onDone);

 private:
  using Lock = std::unique_lock<std::mutex>;

  void startThreads();
  void serveAsHelper(int seat);
  void serveAsStandIn();
  void settle(int seat, Lock& lock);
  void runNextPiece(int seat, Lock& lock);
  void runPiece(JobRef job, int seat, Lock& lock);
  void unlockAndWake(Lock& lock);
  int callerSeat() const { return threads_ - 1; }

  const int threads_;
  const bool hasStandIn_;
  Placement placement_;

  std::mutex mutex_;
  std::condition_variable helperWanted_;
  std::condition_variable standInWanted_;
  std::condition_variable jobDone_;
  std::list<JobRef> queue_;
  // Pieces in the queue. Written under the lock, and watched without it by spinning threads.
  std::atomic<int64_t> unclaimed_{0};
  int64_t piecesThisTurn_ = 0;
  int64_t detachedJobs_ = 0;
  int started_ = 0;
  int spinning_ = 0;
};

}  // namespace ferry
