#pragma once

#include <napi.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "memory.h"
#include "pool.h"
#include "v8_abi.h"

namespace ferry {

// Keeps some memory until its last copy is gone, on any thread.
using Hold = std::shared_ptr<void>;

// What the outside holders of one block all hold. See Note [Outside holders] in core.
struct Count {
  std::vector<Hold> anchors;
  std::atomic<bool> hadCapsule{false};
};

// All that one host owns on its JavaScript thread. Jobs, holds and watches go by numbers that are
// never reused. A session deletes itself when its worker ends.
class Session {
 public:
  using Id = int64_t;

  // `onJobsDone` is called on the event loop, with the ids of detached jobs that have finished.
  Session(Pool& pool, Memory& memory, Napi::Function onJobsDone);

  Id submit(Split split, Work work);
  // Returns the job's error, and forgets the job.
  int wait(Id job);
  void detach(Id job);
  void keepAlive(bool alive);

  char* allocate(int64_t nbytes);
  void free(char* address);
  const Memory::Segment& segment(char* address) const { return segments_.at(address); }

  Id hold(Napi::Value buffer);
  Id keep(Hold hold);
  const Hold& held(Id hold) const { return holds_.at(hold); }
  void letGo(Id hold);
  // A buffer that keeps `hold` until its backing store is gone.
  Napi::Value bufferOver(Hold hold, char* address, int64_t nbytes);
  // A buffer that keeps `segment` mapped. `watch` is swept once its backing store is gone.
  Napi::Value expose(char* segment, int64_t offset, int64_t nbytes, Id watch);
  // A buffer that owns nothing.
  Napi::Value window(char* address, int64_t nbytes);

  // Takes over the holds `anchors`. The count goes by the id of its first hold.
  Id openCount(const std::vector<Id>& anchors);
  // Null once it has ended.
  Hold findCount(Id count) const;
  Napi::Value takeEndedCounts();
  void onCountsEnded(Napi::Function listener);

  Id newId() { return ++lastId_; }
  Id watch(Napi::Object target);
  void unwatch(Id watch);
  Napi::Value sweep();

 private:
  struct Mailbox;

  void drain();

  const Napi::Env env_;
  Pool& pool_;
  Memory& memory_;
  const std::shared_ptr<Mailbox> mailbox_;
  Id lastId_ = 0;
  std::unordered_map<Id, Pool::JobRef> jobs_;
  std::unordered_map<char*, Memory::Segment> segments_;
  std::unordered_map<Id, Hold> holds_;
  std::unordered_map<Id, std::weak_ptr<Count>> counts_;
  // The reference is empty for an exposed buffer, whose end comes through the mailbox.
  std::unordered_map<Id, Napi::ObjectReference> watches_;
};

}  // namespace ferry
