#include "pool.h"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <thread>

namespace ferry {
namespace {

// Long enough to bridge the gap between two chunks of a transfer; waking costs about 50 us.
constexpr std::chrono::microseconds kSpinTime{200};
// A turn holds a whole chunk of a transfer, so that chunks finish one by one, not all together.
constexpr int kPiecesPerTurnAndThread = 8;
constexpr int kLockAttempts = 200;
constexpr int kSpinsPerYield = 512;
// A busy helper checks about once a millisecond that it still has a core to itself.
constexpr int kPiecesPerSettling = 32;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

template <class Condition>
bool spinUntil(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < kSpinsPerYield; i++) {
      if (condition()) return true;
      relax();
    }
    // The thread that would end the wait may be queued for this very core.
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

// The lock is only ever held for an instant, far less than a sleep would cost.
void acquire(std::unique_lock<std::mutex>& lock) {
  for (int attempt = 0; attempt < kLockAttempts; attempt++) {
    if (lock.try_lock()) return;
    relax();
  }
  lock.lock();
}

}  // namespace

// Each thread has a lane of neighbouring pieces, and steals from the far end of another's once
// its own is empty. So threads keep to their own pages, and to what their caches already hold.
class Pool::Job {
 public:
  Job(Split split, Work work, int threads)
      : split_(split),
        work_(std::move(work)),
        unclaimed((split.total + split.shift + split.grain - 1) / split.grain),
        unfinished(unclaimed) {
    const int64_t count = std::min<int64_t>(threads, unclaimed);
    lanes_.reserve(count);
    for (int64_t i = 0; i < count; i++) {
      lanes_.push_back({unclaimed * i / count, unclaimed * (i + 1) / count});
    }
  }

  int64_t claim(int seat) {
    unclaimed--;
    Lane& own = lanes_[seat % lanes_.size()];
    if (own.next < own.end) return own.next++;
    const auto isShorter = [](Lane a, Lane b) { return a.end - a.next < b.end - b.next; };
    return --std::max_element(lanes_.begin(), lanes_.end(), isShorter)->end;
  }

  int run(int64_t piece) const {
    const int64_t begin = piece * split_.grain - split_.shift;
    return work_(std::max<int64_t>(begin, 0), std::min(begin + split_.grain, split_.total));
  }

  bool isDone() const { return unfinished.load(std::memory_order_acquire) == 0; }

 private:
  struct Lane {
    int64_t next;
    int64_t end;
  };

  const Split split_;
  const Work work_;
  std::vector<Lane> lanes_;

 public:
  // The pool's lock guards every change to these, and to the lanes.
  int64_t unclaimed;
  std::atomic<int64_t> unfinished;
  int error = 0;
  std::function<void()> onDone;
  std::list<JobRef>::iterator place;
};

Pool::Pool(int threads, bool standIn)
    : threads_(threads), hasStandIn_(standIn), placement_(threads) {}

Pool::JobRef Pool::submit(Split split, Work work) {
  auto job = std::make_shared<Job>(split, std::move(work), threads_);
  placement_.stay(callerSeat());
  Lock lock(mutex_, std::defer_lock);
  acquire(lock);
  if (started_ == 0) startThreads();
  job->place = queue_.insert(queue_.end(), job);
  unclaimed_ += job->unclaimed;
  unlockAndWake(lock);
  return job;
}

int Pool::wait(const JobRef& job) {
  if (job->isDone()) return job->error;
  Lock lock(mutex_, std::defer_lock);
  acquire(lock);
  while (job->unclaimed > 0) {
    placement_.stay(callerSeat());
    runPiece(job, callerSeat(), lock);
  }
  lock.unlock();
  const auto isDone = [&] { return job->isDone(); };
  if (!spinUntil(isDone)) {
    lock.lock();
    jobDone_.wait(lock, isDone);
  }
  return job->error;
}

void Pool::detach(const JobRef& job, std::function<void()> onDone) {
  Lock lock(mutex_, std::defer_lock);
  acquire(lock);
  if (job->isDone() || started_ == 0) {
    lock.unlock();
    wait(job);
    return onDone();
  }
  job->onDone = std::move(onDone);
  detachedJobs_++;
  unlockAndWake(lock);
}

// Each thread starts the next, which keeps that cost off the event loop. Where the system
// refuses more threads, those that did start and the callers do all the work.
void Pool::startThreads() {
  const int count = threads_ - 1 + hasStandIn_;
  const int seat = started_;
  if (seat == count) return;
  try {
    std::thread([this, seat] {
      Lock lock(mutex_);
      startThreads();
      lock.unlock();
      seat == callerSeat() ? serveAsStandIn() : serveAsHelper(seat);
    }).detach();
    started_++;
  } catch (const std::system_error&) {
  }
}

void Pool::serveAsHelper(int seat) {
  uint64_t pieces = 0;
  for (Lock lock(mutex_);; helperWanted_.wait(lock)) {
    settle(seat, lock);
    for (bool sawWork = true; sawWork || !queue_.empty();) {
      while (!queue_.empty()) {
        runNextPiece(seat, lock);
        if (++pieces % kPiecesPerSettling == 0) settle(seat, lock);
      }
      spinning_++;
      lock.unlock();
      sawWork = spinUntil([this] { return unclaimed_.load() > 0; });
      acquire(lock);
      spinning_--;
    }
    placement_.leave(seat);
  }
}

void Pool::serveAsStandIn() {
  const auto isWanted = [this] { return detachedJobs_ > 0 && !queue_.empty(); };
  for (Lock lock(mutex_);;) {
    standInWanted_.wait(lock, isWanted);
    settle(callerSeat(), lock);
    while (!queue_.empty()) runNextPiece(callerSeat(), lock);
  }
}

void Pool::settle(int seat, Lock& lock) {
  lock.unlock();
  placement_.settle(seat);
  acquire(lock);
}

void Pool::runNextPiece(int seat, Lock& lock) {
  if (++piecesThisTurn_ > kPiecesPerTurnAndThread * threads_) {
    queue_.splice(queue_.end(), queue_, queue_.begin());
    piecesThisTurn_ = 1;
  }
  runPiece(queue_.front(), seat, lock);
}

void Pool::runPiece(JobRef job, int seat, Lock& lock) {
  const int64_t piece = job->claim(seat);
  unclaimed_--;
  if (job->unclaimed == 0) {
    if (job->place == queue_.begin()) piecesThisTurn_ = 0;
    queue_.erase(job->place);
  }
  const bool cancelled = job->error != 0;
  unlockAndWake(lock);
  const int error = cancelled ? 0 : job->run(piece);
  acquire(lock);
  if (job->error == 0) job->error = error;
  if (--job->unfinished > 0) return;

  const std::function<void()> onDone = std::move(job->onDone);
  if (onDone) detachedJobs_--;
  lock.unlock();
  jobDone_.notify_all();
  if (onDone) onDone();
  acquire(lock);
}

// Wakes at most two helpers, each of which wakes two more: no thread pays for waking them all.
void Pool::unlockAndWake(Lock& lock) {
  const int64_t unattended = unclaimed_ - spinning_;
  const bool needsStandIn = detachedJobs_ > 0 && unattended > 0;
  lock.unlock();
  for (int i = 0; i < std::min<int64_t>(unattended, 2); i++) helperWanted_.notify_one();
  if (needsStandIn) standInWanted_.notify_one();
}

}  // namespace ferry
