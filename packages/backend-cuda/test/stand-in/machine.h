// The state of a machine with imaginary GPUs. Work is queued, and runs only when something waits
// for it or polls it, so a missing wait shows as wrong data. One lock guards everything.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#define EXPORT extern "C" __attribute__((visibility("default")))

enum Status : int {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kNoDevice = 100,
  kInvalidDevice = 101,
  kInvalidImage = 200,
  kInvalidContext = 201,
  kPeerAccessUnsupported = 217,
  kInvalidHandle = 400,
  kNotFound = 500,
  kNotReady = 600,
  kIllegalAddress = 700,
  kPeerAccessAlreadyEnabled = 704,
  kAlreadyRegistered = 712,
  kNotRegistered = 713,
};

using Address = std::uint64_t;

struct Context {
  int device;
  Status fault = kSuccess;
  std::set<const Context*> peers = {};
};

struct Stream;

/** The point in a stream at which `count` pieces of work have run. */
struct Mark {
  std::shared_ptr<Stream> stream;
  std::uint64_t count = 0;

  bool isReached() const;
};

struct Work {
  std::function<void()> run = {};
  /** An address in each block of memory that it uses. */
  std::vector<Address> uses = {};
  Mark after = {};
  /** Polling does not get past it until the test resumes the machine. */
  bool stalled = false;
};

struct Stream {
  Context* context;
  std::deque<Work> queue = {};
  std::uint64_t finished = 0;
};

struct Event {
  Context* context;
  bool timing;
  Mark mark = {};
};

/** Device memory, or pinned host memory. */
struct Block {
  size_t nbytes;
  Context* context;
  /** What other processes open, once it is exported. */
  int file = -1;
  /** It is another process's. */
  bool opened = false;
};

using Blocks = std::map<Address, Block>;

struct Injection {
  /** A driver function; `work` for a piece of queued work as it runs; `*` for any function. */
  std::string symbol;
  Status status;
  /** How many matches to let through first. */
  int skip;
  bool sticky;
};

struct Machine {
  Machine();

  std::mutex mutex;
  std::map<std::string, std::int64_t> settings;
  bool started = false;
  bool stalling = false;
  std::map<int, Context*> primaries;
  std::deque<Context> contexts;
  std::map<void*, std::shared_ptr<Stream>> streams;
  std::map<void*, std::unique_ptr<Event>> events;
  Blocks allocations;
  Blocks pins;

  std::vector<Injection> injections;
  std::map<std::string, int> delaysInMilliseconds;
  std::map<std::string, std::int64_t> calls;
  std::vector<std::string> violations;

  /** Notes a misuse that a real driver might let pass, and fails the call. */
  [[noreturn]] void refuse(Status status, const std::string& misuse);
  void note(const std::string& misuse);
  std::optional<Injection> takeInjection(const std::string& symbol);

  Context& currentContext();
  /** The stream must be of the current context. */
  const std::shared_ptr<Stream>& findStream(void* handle);
  Event& findEvent(void* handle);

  void enqueue(void* stream, Work work);
  /** Runs the work that `mark` depends on, and no other. */
  void advance(const Mark& mark, bool polling);
  /** Notes it if queued work still uses the block, and runs that work while it safely can. */
  void expectUnused(const Blocks::value_type& block);
};

Machine& machine();

/** The block that holds `address`, or null. */
const Blocks::value_type* findBlock(const Blocks& blocks, Address address);

extern thread_local std::vector<Context*> contextStack;
extern thread_local std::map<std::string, std::int64_t> callsOnThisThread;

enum class Needs { kNothing, kStart, kContext };

/** Does what every exported function shares. `body` fails by throwing a status. */
int enter(const char* symbol, Needs needs, const std::function<void(Machine&)>& body);
