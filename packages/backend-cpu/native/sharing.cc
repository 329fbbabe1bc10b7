// The functions that src/sharing.ts declares.
#include "sharing.h"

#include <mutex>
#include <string>

#include "arrays.h"
#include "capsule.h"
#include "exports.h"

namespace ferry {
namespace {

struct Ticket {
  Hold hold;
  std::string note;
};

// The unspent tickets of the whole process, by the address of their keys' bytes.
class Tickets {
 public:
  // Never destroyed, because a key may be collected while the process exits.
  static Tickets& all() {
    static auto& tickets = *new Tickets;
    return tickets;
  }

  void add(void* key, Ticket ticket) {
    const std::lock_guard lock(mutex_);
    tickets_.emplace(key, std::move(ticket));
  }

  std::string noteOf(void* key) {
    const std::lock_guard lock(mutex_);
    const auto found = tickets_.find(key);
    return found == tickets_.end() ? "" : found->second.note;
  }

  // The caller drops it outside the lock, since its end can run another library's code.
  Hold redeem(void* key) {
    const std::lock_guard lock(mutex_);
    auto entry = tickets_.extract(key);
    return entry ? std::move(entry.mapped().hold) : nullptr;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<void*, Ticket> tickets_;
};

// V8 counts a shared buffer's users across threads and messages, and so tells when a ticket is
// lost.
Napi::Value issueKey(Napi::Env env, Ticket ticket) {
  const auto onGone = [](void* key, size_t, void*) {
    Tickets::all().redeem(key);
    delete static_cast<char*>(key);
  };
  auto* key = new char{};
  Tickets::all().add(key, std::move(ticket));
  const auto buffer = v8::SharedArrayBuffer::New(
      v8::Isolate::GetCurrent(), v8::SharedArrayBuffer::NewBackingStore(key, 1, onGone, nullptr));
  return {env, reinterpret_cast<napi_value>(buffer.handle)};
}

Napi::Value keepIfAny(Napi::Env env, Session* session, Hold hold) {
  return hold ? Napi::Value::From(env, session->keep(std::move(hold))) : env.Undefined();
}

void defineHolds(Napi::Object sharing, Session* session) {
  define(sharing, "holdSegment",
         [=](Arguments args) { return session->keep(session->segment(args.address(0))); });
  define(sharing, "adopt", [=](Arguments args) {
    const auto take = reinterpret_cast<void* (*)(void*)>(args.integer(0));
    const auto release = reinterpret_cast<void (*)(void*)>(args.integer(1));
    return session->keep(Hold(take(args.address(2)), release));
  });
  define(sharing, "duplicate",
         [=](Arguments args) { return session->keep(session->held(args.integer(0))); });
}

void defineCounts(Napi::Object sharing, Session* session) {
  define(sharing, "openCount",
         [=](Arguments args) { return session->openCount(toIntegers(args.info[0])); });
  define(sharing, "rejoin", [=](Arguments args) {
    return keepIfAny(args.info.Env(), session, session->findCount(args.integer(0)));
  });
  define(sharing, "takeEnded", [=](Arguments) { return session->takeEndedCounts(); });
  define(sharing, "onEnded",
         [=](Arguments args) { session->onCountsEnded(args.info[0].As<Napi::Function>()); });
  define(sharing, "expose", [=](Arguments args) {
    return session->bufferOver(session->held(args.integer(0)), args.address(1), args.integer(2));
  });
}

void defineTickets(Napi::Object sharing, Session* session) {
  define(sharing, "issueKey", [=](Arguments args) {
    return issueKey(args.info.Env(), {session->held(args.integer(0)), args.info[1].ToString()});
  });
  define(sharing, "readKey", [](Arguments args) {
    const Napi::Env env = args.info.Env();
    const std::string note = Tickets::all().noteOf(args.address(0));
    return note.empty() ? env.Undefined() : Napi::String::New(env, note);
  });
  define(sharing, "redeemKey", [=](Arguments args) {
    return keepIfAny(args.info.Env(), session, Tickets::all().redeem(args.address(0)));
  });
}

void defineCapsules(Napi::Object sharing, Session* session) {
  define(sharing, "toCapsule", [=](Arguments args) {
    const Hold& count = session->held(args.integer(0));
    static_cast<Count*>(count.get())->hadCapsule = true;
    const Hold slot = exportToSlot(count, args.info[1].As<Napi::Object>());
    auto made = Napi::Object::New(args.info.Env());
    made["slot"] = session->keep(slot);
    made["capsule"] = capsuleOver(args.info.Env(), slot);
    return made;
  });
  define(sharing, "readCapsule", [](Arguments args) { return readCapsule(args.info[0]); });
  define(sharing, "takeCapsule",
         [=](Arguments args) { return session->keep(takeCapsule(args.info[0])); });
}

}  // namespace

void defineSharing(Napi::Object host, Session* session) {
  auto sharing = Napi::Object::New(host.Env());
  defineHolds(sharing, session);
  defineCounts(sharing, session);
  defineTickets(sharing, session);
  defineCapsules(sharing, session);
  host["sharing"] = sharing;
}

}  // namespace ferry
