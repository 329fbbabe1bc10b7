#include "session.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace ferry {
namespace {

Napi::Value toArray(Napi::Env env, const std::vector<Session::Id>& ids) {
  auto array = Napi::Array::New(env, ids.size());
  for (uint32_t i = 0; i < ids.size(); i++) array[i] = static_cast<double>(ids[i]);
  return array;
}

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
    if (doneJobs.size() == 1) bell.NonBlockingCall();
  }

  void postGoneBuffer(Id watch) {
    const std::lock_guard lock(mutex);
    if (open) goneBuffers.push_back(watch);
  }

  std::vector<Id> take(std::vector<Id>& ids) {
    const std::lock_guard lock(mutex);
    return std::exchange(ids, {});
  }

  void close() {
    const std::lock_guard lock(mutex);
    open = false;
  }

  std::mutex mutex;
  bool open = true;
  std::vector<Id> doneJobs;
  std::vector<Id> goneBuffers;
  Napi::TypedThreadSafeFunction<Mailbox, void, deliver> bell;
};

// Not inline, because node-addon-api compares its address in a way that UBSan would refuse.
void Session::Mailbox::deliver(Napi::Env env, Napi::Function onJobsDone, Mailbox* self, void*) {
  if (env == nullptr) return;
  try {
    onJobsDone({toArray(env, self->take(self->doneJobs))});
  } catch (const Napi::Error&) {
    // The callback never throws, but a worker that is being terminated refuses the call.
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
  const Id id = newId();
  holds_[id] = buffer.IsArrayBuffer()
                   ? static_cast<v8::ArrayBuffer*>(handle)->GetBackingStore()
                   : static_cast<v8::SharedArrayBuffer*>(handle)->GetBackingStore();
  return id;
}

void Session::letGo(Id hold) { holds_.erase(hold); }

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
