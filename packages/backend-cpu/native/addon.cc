// The functions that src/native.ts declares. They check nothing: TypeScript already has.
#include <napi.h>

#include "copy.h"
#include "exports.h"
#include "file.h"
#include "memory.h"
#include "pool.h"
#include "runs.h"
#include "session.h"
#include "sharing.h"
#include "v8_abi.h"

namespace ferry {
namespace {

// Never destroyed, because threads and buffers may still use it while the process exits.
struct Process {
  Pool& pool;
  Memory memory;

  Process(int threads, bool standIn, int64_t limit)
      : pool(*new Pool(threads, standIn)), memory(pool, limit) {}
};

void* addressOf(Napi::Value view) { return view.As<Napi::Uint8Array>().Data(); }

template <class T>
const T* contentsOf(Napi::Value typedArray) {
  void* data = nullptr;
  napi_get_typedarray_info(typedArray.Env(), typedArray, nullptr, nullptr, &data, nullptr, nullptr);
  return static_cast<const T*>(data);
}

// A job's own copy of the first items of a typed array.
template <class T>
std::shared_ptr<const std::vector<T>> keep(Napi::Value typedArray, int64_t count) {
  if (count == 0) return nullptr;
  const T* first = contentsOf<T>(typedArray);
  return std::make_shared<const std::vector<T>>(first, first + count);
}

void defineJobs(Napi::Object host, Session* session, const double* copyNumbers) {
  define(host, "copyNow", [=](Arguments args) {
    Copy copy;
    decodeCopy(copyNumbers + 1, copy);
    if (copy.scaling.count > 0) copy.scaling.pairs = contentsOf<Pair>(args.info[0]);
    copyTiles(copy, 0, static_cast<int64_t>(copyNumbers[0]));
  });
  define(host, "startCopy", [=](Arguments args) {
    Copy copy{};
    decodeCopy(copyNumbers + 1, copy);
    const auto pairs = keep<Pair>(args.info[0], copy.scaling.count);
    if (pairs) copy.scaling.pairs = pairs->data();
    return session->submit(args.split(1), [copy, pairs](int64_t begin, int64_t end) {
      copyTiles(copy, begin, end);
      return 0;
    });
  });
  define(host, "copyRunsNow", [](Arguments args) {
    copyRuns(contentsOf<Run>(args.info[0]), args.integer(1), 0, args.integer(2));
  });
  define(host, "startRuns", [=](Arguments args) {
    const auto runs = keep<Run>(args.info[0], args.integer(1));
    return session->submit(args.split(2), [runs](int64_t begin, int64_t end) {
      copyRuns(runs->data(), runs->size(), begin, end);
      return 0;
    });
  });
  define(host, "startRead", [=](Arguments args) {
    return session->submit(args.split(3),
                           readWork(args.integer(0), args.integer(1), args.address(2)));
  });
  define(host, "startDirectRead", [=](Arguments args) {
    return session->submit(args.split(3),
                           directReadWork(args.integer(0), args.integer(1), args.address(2)));
  });
  define(host, "isUncached",
         [](Arguments args) { return isUncached(args.integer(0), args.integer(1)); });
  define(host, "advance", [](Arguments args) {
    return static_cast<double>(advance(args.integer(0), args.integer(1)));
  });
  define(host, "readCached", [](Arguments args) {
    return readCached(args.integer(0), args.integer(1), args.address(2), args.integer(3));
  });
  define(host, "startWrite", [=](Arguments args) {
    return session->submit(args.split(3),
                           writeWork(args.integer(0), args.integer(1), args.address(2)));
  });
  define(host, "wait", [=](Arguments args) { return session->wait(args.integer(0)); });
  define(host, "detach", [=](Arguments args) { session->detach(args.integer(0)); });
  define(host, "keepAlive", [=](Arguments args) { session->keepAlive(args.flag(0)); });
}

void defineMemory(Napi::Object host, Session* session, Memory* memory) {
  define(host, "allocate",
         [=](Arguments args) { return toNumber(session->allocate(args.integer(0))); });
  define(host, "free", [=](Arguments args) { session->free(args.address(0)); });
  define(host, "usedBytes", [=](Arguments) { return memory->used(); });
  define(host, "limit", [=](Arguments) { return memory->limit.load(); });
  define(host, "setLimit", [=](Arguments args) { memory->limit = args.integer(0); });
  define(host, "isResident", [](Arguments args) { return isResident(args.address(0)); });
  define(host, "adviseHugePages",
         [](Arguments args) { adviseHugePages(args.address(0), args.integer(1)); });
}

void defineBuffers(Napi::Object host, Session* session) {
  define(host, "addressOf", [](Arguments args) { return toNumber(addressOf(args.info[0])); });
  define(host, "hold", [=](Arguments args) { return session->hold(args.info[0]); });
  define(host, "letGo", [=](Arguments args) { session->letGo(args.integer(0)); });
  define(host, "window",
         [=](Arguments args) { return session->window(args.address(0), args.integer(1)); });
  define(host, "expose", [=](Arguments args) {
    return session->expose(args.address(0), args.integer(1), args.integer(2), args.integer(3));
  });
}

void defineWatcher(Napi::Object host, Session* session) {
  define(host, "newWatch", [=](Arguments) { return session->newId(); });
  define(host, "watch",
         [=](Arguments args) { return session->watch(args.info[0].As<Napi::Object>()); });
  define(host, "unwatch", [=](Arguments args) { session->unwatch(args.integer(0)); });
  define(host, "sweep", [=](Arguments) { return session->sweep(); });
  define(host, "collectGarbage",
         [](Arguments) { v8::Isolate::GetCurrent()->LowMemoryNotification(); });
}

Napi::Object open(Arguments args) {
  static Process& process = *new Process(args.integer(0), args.flag(1), args.integer(2));
  const Napi::Env env = args.info.Env();
  auto* session = new Session(process.pool, process.memory, args.info[3].As<Napi::Function>());
  auto copyNumbers = Napi::Float64Array::New(env, sizeof(Copy) / sizeof(int));

  auto host = Napi::Object::New(env);
  host["threads"] = process.pool.threads();
  host["instructionSets"] = countInstructionSets();
  host["copyNumbers"] = copyNumbers;
  defineJobs(host, session, copyNumbers.Data());
  defineMemory(host, session, &process.memory);
  defineBuffers(host, session);
  defineWatcher(host, session);
  defineSharing(host, session);
  return host;
}

}  // namespace
}  // namespace ferry

static Napi::Object initialize(Napi::Env, Napi::Object exports) {
  ferry::define(exports, "open", ferry::open);
  return exports;
}

NODE_API_MODULE(cpu, initialize)
