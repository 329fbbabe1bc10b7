// Drives the pool from several threads at once. The work writes plain memory, so ThreadSanitizer
// reports any piece that runs twice, or that a finished job has not made visible.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <random>
#include <thread>
#include <vector>

#include "pool.h"

namespace {

using ferry::Pool;

void require(bool condition, const char* claim) {
  if (condition) return;
  fprintf(stderr, "not true: %s\n", claim);
  _Exit(1);
}

// Returns a way to wait that does not help.
std::future<void> detach(Pool& pool, const Pool::JobRef& job) {
  const auto done = std::make_shared<std::promise<void>>();
  auto future = done->get_future();
  pool.detach(job, [done] { done->set_value(); });
  return future;
}

class RandomJob {
 public:
  RandomJob(Pool& pool, std::mt19937& random)
      : pool_(pool), visits_(1 + random() % 300), fails_(random() % 8 == 0), style_(random() % 3) {
    const int64_t total = visits_.size();
    const int64_t grain = 1 + random() % 40;
    const int64_t shift = random() % grain;
    job_ = pool.submit({total, grain, shift}, [this](int64_t begin, int64_t end) {
      for (int64_t unit = begin; unit < end; unit++) visits_[unit]++;
      return fails_ && begin == 0 ? kError : 0;
    });
    if (style_ != kBlocking) done_ = detach(pool, job_);
  }

  void finish() {
    if (style_ == kDetached) done_.wait();
    require(pool_.wait(job_) == (fails_ ? kError : 0), "a job returns its error");
    const auto [fewest, most] = std::minmax_element(visits_.begin(), visits_.end());
    require(*most == 1 && (fails_ || *fewest == 1), "each unit runs once");
    if (style_ == kBoth) done_.wait();
  }

 private:
  enum Style { kBlocking, kDetached, kBoth };
  static constexpr int kError = 5;

  Pool& pool_;
  std::vector<int> visits_;
  const bool fails_;
  const int style_;
  Pool::JobRef job_;
  std::future<void> done_;
};

void runRandomJobs(Pool& pool, unsigned seed) {
  std::mt19937 random(seed);
  for (int round = 0; round < 150; round++) {
    std::vector<std::unique_ptr<RandomJob>> jobs(1 + random() % 6);
    for (auto& job : jobs) job = std::make_unique<RandomJob>(pool, random);
    std::shuffle(jobs.begin(), jobs.end(), random);
    for (auto& job : jobs) job->finish();
    // Lets the threads fall asleep, so that waking them is tested too.
    if (round % 16 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

// The long job ends only when the short one, queued behind it, has had a turn.
void checkShortJobGetsTurn(Pool& pool) {
  constexpr int kStopped = 1;
  std::atomic<bool> hadTurn{false};
  const auto longJob = pool.submit({200'000, 1, 0}, [&](int64_t, int64_t) {
    if (hadTurn) return kStopped;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    return 0;
  });
  const auto shortJob = pool.submit({1, 1, 0}, [&](int64_t, int64_t) {
    hadTurn = true;
    return 0;
  });
  detach(pool, shortJob).wait();
  require(pool.wait(longJob) == kStopped, "a short job does not wait for a long one to end");
}

}  // namespace

int main() {
  for (Pool* pool : {new Pool(1, true), new Pool(2, true), new Pool(6, false)}) {
    std::vector<std::thread> callers;
    for (unsigned seed = 0; seed < 3; seed++) {
      callers.emplace_back(runRandomJobs, std::ref(*pool), seed);
    }
    for (auto& caller : callers) caller.join();
    checkShortJobGetsTurn(*pool);
  }
  puts("passed");
}
