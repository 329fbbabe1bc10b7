#include "machine.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

thread_local std::vector<Context*> contextStack;
thread_local std::map<std::string, std::int64_t> callsOnThisThread;

namespace {

thread_local const char* currentSymbol = "";

}  // namespace

Machine& machine() {
  static auto& instance = *new Machine;
  return instance;
}

Machine::Machine()
    : settings{{"devices", 2},     {"memory", 4ll << 30}, {"peerAccess", 1},
               {"version", 13000}, {"capability", 90},    {"compilerMinor", 0}} {
  for (auto& [name, value] : settings) {
    if (const char* text = std::getenv(("STAND_IN_" + name).c_str())) value = std::atoll(text);
  }
}

void Machine::note(const std::string& misuse) {
  violations.push_back(std::string(currentSymbol) + ": " + misuse);
  std::fprintf(stderr, "stand-in driver: %s\n", violations.back().c_str());
}

void Machine::refuse(Status status, const std::string& misuse) {
  note(misuse);
  throw status;
}

std::optional<Injection> Machine::takeInjection(const std::string& symbol) {
  const auto due = std::find_if(injections.begin(), injections.end(), [&](Injection& injection) {
    const bool matches =
        injection.symbol == symbol || (injection.symbol == "*" && symbol != "work");
    return matches && injection.skip-- == 0;
  });
  if (due == injections.end()) return {};
  const Injection injection = *due;
  injections.erase(due);
  return injection;
}

Context& Machine::currentContext() {
  if (contextStack.empty()) refuse(kInvalidContext, "no context is current");
  return *contextStack.back();
}

const std::shared_ptr<Stream>& Machine::findStream(void* handle) {
  const auto found = streams.find(handle);
  if (found == streams.end()) refuse(kInvalidHandle, "no such stream");
  if (found->second->context != &currentContext()) {
    refuse(kInvalidHandle, "the stream is of another context");
  }
  return found->second;
}

Event& Machine::findEvent(void* handle) {
  const auto found = events.find(handle);
  if (found == events.end()) refuse(kInvalidHandle, "no such event");
  return *found->second;
}

bool Mark::isReached() const { return !stream || stream->finished >= count; }

void Machine::enqueue(void* stream, Work work) {
  work.stalled = stalling;
  findStream(stream)->queue.push_back(std::move(work));
}

void Machine::advance(const Mark& mark, bool polling) {
  while (!mark.isReached()) {
    Stream& stream = *mark.stream;
    const Work& work = stream.queue.front();
    advance(work.after, polling);
    if ((polling && work.stalled) || !work.after.isReached()) return;
    if (work.run && !stream.context->fault) {
      if (const auto injection = takeInjection("work")) {
        stream.context->fault = injection->status;
      } else {
        work.run();
      }
    }
    stream.queue.pop_front();
    stream.finished++;
  }
}

void Machine::expectUnused(const Blocks::value_type& block) {
  const auto isInside = [&](Address address) {
    return address - block.first < block.second.nbytes;
  };
  const auto usesBlock = [&](const Work& work) {
    return std::any_of(work.uses.begin(), work.uses.end(), isInside);
  };
  for (const auto& [handle, stream] : streams) {
    const auto& queue = stream->queue;
    if (stream->context->fault || std::none_of(queue.begin(), queue.end(), usesBlock)) continue;
    note("queued work still uses this memory");
    advance({stream, stream->finished + queue.size()}, false);
  }
}

const Blocks::value_type* findBlock(const Blocks& blocks, Address address) {
  auto found = blocks.upper_bound(address);
  if (found == blocks.begin()) return nullptr;
  --found;
  return address - found->first < found->second.nbytes ? &*found : nullptr;
}

int enter(const char* symbol, Needs needs, const std::function<void(Machine&)>& body) try {
  Machine& state = machine();
  std::unique_lock lock(state.mutex);
  currentSymbol = symbol;
  state.calls[symbol]++;
  callsOnThisThread[symbol]++;
  if (const int delay = state.delaysInMilliseconds[symbol]) {
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(delay));
    lock.lock();
  }
  if (needs != Needs::kNothing && !state.started) state.refuse(kNotInitialized, "before cuInit");
  Context* context = needs == Needs::kContext ? &state.currentContext() : nullptr;
  if (const auto injection = state.takeInjection(symbol)) {
    if (injection->sticky && context) context->fault = injection->status;
    return injection->status;
  }
  if (context && context->fault) return context->fault;
  body(state);
  // The call may have run work that faulted.
  return context ? context->fault : kSuccess;
} catch (Status status) {
  return status;
}
