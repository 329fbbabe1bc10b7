#include "session.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "arrays.h"

namespace ferry {
namespace {

struct EndedCount {
  Session::Id count;
  bool hadCapsule;
};

Napi::Value newBuffer(Napi::Env env, char* address, int64_t nbytes,
                      v8::BackingStore::Deleter deleter, void* context) {
  auto store = v8::ArrayBuffer::NewBackingStore(address, nbytes, deleter, context);
  const auto buffer = v8::ArrayBuffer::New(v8::Isolate::GetCurrent(), std::move(store));
  return {env, reinterpret_cast<napi_value>(buffer.handle)};
}

}  // namespace

// Where other threads leave word for a session. They share it, because they may outlast the
// session.
struct Session::Mailbox {
  static void deliver(Napi::Env env, Napi::Function onJobsDone, Mailbox* self, void*);

  void postDoneJob(Id job) {
    const std::lock_guard lock(mutex);
    if (!open) return;
    doneJobs.push_back(job);
    ring();
  }

  void postEndedCount(EndedCount ended) {
    const std::lock_guard lock(mutex);
    if (!open) return;
    endedCounts.push_back(ended);
    ring();
  }

  void ring() {
    if (!rung.exchange(true)) bell.NonBlockingCall();
  }

  void postGoneBuffer(Id watch) {
    const std::lock_guard lock(mutex);
    if (open) goneBuffers.push_back(watch);
  }

  template <class Item>
  std::vector<Item> take(std::vector<Item>& items) {
    const std::lock_guard lock(mutex);
    return std::exchange(items, {});
  }

  bool hasEndedCounts() {
    const std::lock_guard lock(mutex);
    return !endedCounts.empty();
  }

  void close() {
    const std::lock_guard lock(mutex);
    open = false;
    onCountsEnded.Reset();
  }

  std::mutex mutex;
  bool open = true;
  std::atomic<bool> rung{false};
  std::vector<Id> doneJobs;
  std::vector<EndedCount> endedCounts;
  Napi::FunctionReference onCountsEnded;
  std::vector<Id> goneBuffers;
  Napi::TypedThreadSafeFunction<Mailbox, void, deliver> bell;
};

// Not inline, because node-addon-api compares its address in a way that UBSan would refuse.
void Session::Mailbox::deliver(Napi::Env env, Napi::Function onJobsDone, Mailbox* self, void*) {
  if (env == nullptr) return;
  self->rung = false;
  try {
    onJobsDone({toArray(env, self->take(self->doneJobs))});
    if (self->hasEndedCounts() && !self->onCountsEnded.IsEmpty()) self->onCountsEnded.Call({});
  } catch (const Napi::Error&) {
    // The callbacks never throw, but a worker that is being terminated refuses the call.
  }
}

Session::Session(Pool& pool, Memory& memory, Napi::Function onJobsDone)
    : env_(onJobsDone.Env()), pool_(pool), memory_(memory), mailbox_(std::make_shared<Mailbox>()) {
  mailbox_->bell = decltype(Mailbox::bell)::New(env_, onJobsDone, "tensorferry", 0, 1, &*mailbox_);
  keepAlive(false);
  // Hooks run last to first, so this one runs while the thread-safe function still exists.
  napi_add_env_cleanup_hook(env_, [](void* self) { static_cast<Session*>(self)->drain(); }, this);
}

void Session::drain() {
  mailbox_->close();
  for (const auto& [id, job] : jobs_) pool_.wait(job);
  watches_.clear();
  // A hook added now runs after those of all other addons, whose devices may be using our memory.
  napi_add_env_cleanup_hook(env_, [](void* self) { delete static_cast<Session*>(self); }, this);
}

Session::Id Session::submit(Split split, Work work) {
  const Id id = newId();
  jobs_[id] = pool_.submit(split, std::move(work));
  return id;
}

int Session::wait(Id job) {
  const int error = pool_.wait(jobs_.at(job));
  jobs_.erase(job);
  return error;
}

void Session::detach(Id job) {
  pool_.detach(jobs_.at(job), [mailbox = mailbox_, job] { mailbox->postDoneJob(job); });
}

void Session::keepAlive(bool alive) {
  alive ? mailbox_->bell.Ref(env_) : mailbox_->bell.Unref(env_);
}

char* Session::allocate(int64_t nbytes) {
  const Memory::Segment segment = memory_.allocate(nbytes);
  if (segment) segments_[segment.get()] = segment;
  return segment.get();
}

void Session::free(char* address) { segments_.erase(address); }

Session::Id Session::hold(Napi::Value buffer) {
  void* handle = static_cast<napi_value>(buffer);
  return keep(buffer.IsArrayBuffer()
                  ? static_cast<v8::ArrayBuffer*>(handle)->GetBackingStore()
                  : static_cast<v8::SharedArrayBuffer*>(handle)->GetBackingStore());
}

Session::Id Session::keep(Hold hold) {
  const Id id = newId();
  holds_[id] = std::move(hold);
  return id;
}

// Extracted first, because its end can run another library's code.
void Session::letGo(Id hold) { holds_.extract(hold); }

Napi::Value Session::bufferOver(Hold hold, char* address, int64_t nbytes) {
  const auto onGone = [](void*, size_t, void* kept) { delete static_cast<Hold*>(kept); };
  return newBuffer(env_, address, nbytes, onGone, new Hold(std::move(hold)));
}

Session::Id Session::openCount(const std::vector<Id>& anchors) {
  const Id id = newId();
  const std::shared_ptr<Count> count(new Count, [mailbox = mailbox_, id](Count* ended) {
    const std::unique_ptr<Count> owned(ended);
    // First, so that a `free` prompted by the report is the last holder.
    for (Hold& anchor : ended->anchors) anchor.reset();
    mailbox->postEndedCount({id, ended->hadCapsule});
  });
  for (const Id anchor : anchors) {
    count->anchors.push_back(held(anchor));
    letGo(anchor);
  }
  holds_[id] = count;
  counts_[id] = count;
  return id;
}

Hold Session::findCount(Id count) const {
  const auto found = counts_.find(count);
  return found == counts_.end() ? nullptr : found->second.lock();
}

Napi::Value Session::takeEndedCounts() {
  auto list = Napi::Array::New(env_);
  for (const auto& [count, hadCapsule] : mailbox_->take(mailbox_->endedCounts)) {
    counts_.erase(count);
    auto fields = Napi::Object::New(env_);
    fields["count"] = count;
    fields["hadCapsule"] = hadCapsule;
    list[list.Length()] = fields;
  }
  return list;
}

void Session::onCountsEnded(Napi::Function listener) {
  mailbox_->onCountsEnded = Napi::Persistent(listener);
}

Napi::Value Session::expose(char* segment, int64_t offset, int64_t nbytes, Id watch) {
  struct Exposure {
    Memory::Segment segment;
    std::shared_ptr<Mailbox> mailbox;
    Id watch;
  };
  const auto onGone = [](void*, size_t, void* context) {
    const std::unique_ptr<Exposure> exposure(static_cast<Exposure*>(context));
    // First, so that a `free` prompted by the report is the last holder and counts at once.
    exposure->segment.reset();
    exposure->mailbox->postGoneBuffer(exposure->watch);
  };
  auto* exposure = new Exposure{segments_.at(segment), mailbox_, watch};
  watches_.try_emplace(watch);
  return newBuffer(env_, segment + offset, nbytes, onGone, exposure);
}

Napi::Value Session::window(char* address, int64_t nbytes) {
  return newBuffer(env_, address, nbytes, v8::BackingStore::EmptyDeleter, nullptr);
}

Session::Id Session::watch(Napi::Object target) {
  const Id id = newId();
  watches_.emplace(id, Napi::Weak(target));
  return id;
}

void Session::unwatch(Id watch) { watches_.erase(watch); }

Napi::Value Session::sweep() {
  std::vector<Id> gone = mailbox_->take(mailbox_->goneBuffers);
  const auto isUnwatched = [this](Id id) { return watches_.count(id) == 0; };
  gone.erase(std::remove_if(gone.begin(), gone.end(), isUnwatched), gone.end());
  for (const auto& [id, reference] : watches_) {
    if (!reference.IsEmpty() && reference.Value().IsEmpty()) gone.push_back(id);
  }
  for (const Id id : gone) watches_.erase(id);
  return toArray(env_, gone);
}

}  // namespace ferry
