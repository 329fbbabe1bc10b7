#include "threads.h"

#include <algorithm>

namespace gpu {
namespace {

using namespace std::chrono_literals;

// Enough to start eight devices at once and still allocate meanwhile.
constexpr size_t kMaxJobThreads = 16;

// The shortest sleep is longer than a transfer's chunk, so the poller spins while events keep
// coming. After that it naps for a fraction of the quiet time, which bounds the relative delay.
constexpr auto kSpinTime = 400us;
constexpr int kQuietTimePerNap = 16;
constexpr std::chrono::steady_clock::duration kLongestNap = 1ms;

// A query takes locks in the driver that the JavaScript thread needs for its own calls.
constexpr auto kPollGap = 5us;

}  // namespace

void JobThreads::run(std::function<void()> job) {
  std::lock_guard lock(mutex_);
  if (stopped_) return;
  if (jobs_.size() >= idle_ && threads_.size() < kMaxJobThreads) {
    threads_.emplace_back(&JobThreads::work, this);
    idle_++;
  }
  jobs_.push_back(std::move(job));
  wake_.notify_one();
}

void JobThreads::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    wake_.wait(lock, [this] { return stopped_ || !jobs_.empty(); });
    if (stopped_) return;
    const auto job = std::move(jobs_.front());
    jobs_.pop_front();
    idle_--;
    lock.unlock();
    job();
    lock.lock();
    idle_++;
  }
}

void JobThreads::stop() {
  {
    std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  wake_.notify_all();
  for (auto& thread : threads_) thread.join();
  threads_.clear();
  jobs_.clear();
}

void EventPoller::watch(std::shared_ptr<const Event> event, Done done) {
  {
    std::lock_guard lock(mutex_);
    if (stopped_) return;
    if (!thread_.joinable()) thread_ = std::thread(&EventPoller::poll, this);
    const unsigned records = event->records;
    arrivals_.push_back({std::move(event), records, std::move(done)});
  }
  wake_.notify_one();
}

bool EventPoller::Wait::settle() const {
  std::exception_ptr failure;
  try {
    if (event->records == records && !event->isDone()) return false;
  } catch (...) {
    failure = std::current_exception();
  }
  done(failure);
  return true;
}

void EventPoller::poll() {
  const auto hasNews = [this] { return stopped_ || !arrivals_.empty(); };
  std::vector<Wait> waits;
  Clock::time_point lastArrival;
  for (;;) {
    {
      std::unique_lock lock(mutex_);
      const auto quiet = Clock::now() - lastArrival;
      if (waits.empty()) {
        wake_.wait(lock, hasNews);
      } else if (quiet > kSpinTime) {
        wake_.wait_for(lock, std::min(quiet / kQuietTimePerNap, kLongestNap), hasNews);
      }
      if (stopped_) return;
      if (!arrivals_.empty()) lastArrival = Clock::now();
      std::move(arrivals_.begin(), arrivals_.end(), std::back_inserter(waits));
      arrivals_.clear();
    }
    waits.erase(std::remove_if(waits.begin(), waits.end(), std::mem_fn(&Wait::settle)),
                waits.end());
    const auto nextPoll = Clock::now() + kPollGap;
    while (!waits.empty() && Clock::now() < nextPoll) std::this_thread::yield();
  }
}

void EventPoller::stop() {
  {
    std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
  arrivals_.clear();
}

}  // namespace gpu
