#pragma once

#include <napi.h>

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "memory.h"
#include "pool.h"
#include "v8_abi.h"

namespace ferry {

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

  Id hold(Napi::Value buffer);
  void letGo(Id hold);
  // A buffer that keeps `segment` mapped. `watch` is swept once its backing store is gone.
  Napi::Value expose(char* segment, int64_t offset, int64_t nbytes, Id watch);
  // A buffer that owns nothing.
  Napi::Value window(char* address, int64_t nbytes);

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
  std::unordered_map<Id, std::shared_ptr<v8::BackingStore>> holds_;
  // The reference is empty for an exposed buffer, whose end comes through the mailbox.
  std::unordered_map<Id, Napi::ObjectReference> watches_;
};

}  // namespace ferry
