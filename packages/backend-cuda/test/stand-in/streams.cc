// The driver's functions for streams and events.
#include "machine.h"

namespace {

constexpr unsigned kNonBlocking = 1;
constexpr unsigned kDisableTiming = 2;
constexpr float kMillisecondsPerWork = 0.25f;

Mark endOf(const std::shared_ptr<Stream>& stream) {
  return {stream, stream->finished + stream->queue.size()};
}

Event& findOwnEvent(Machine& m, void* handle) {
  Event& event = m.findEvent(handle);
  if (event.context != &m.currentContext()) {
    m.refuse(kInvalidHandle, "the event is of another context");
  }
  return event;
}

}  // namespace

EXPORT int cuStreamCreate(void** handle, unsigned flags) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    if (flags != kNonBlocking) m.refuse(kInvalidValue, "a stream that waits for the legacy one");
    const auto stream = std::make_shared<Stream>(Stream{&m.currentContext()});
    m.streams[*handle = stream.get()] = stream;
  });
}

EXPORT int cuStreamDestroy_v2(void* handle) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    if (!m.findStream(handle)->queue.empty()) m.refuse(kInvalidValue, "the stream is not drained");
    m.streams.erase(handle);
  });
}

EXPORT int cuStreamSynchronize(void* handle) {
  return enter(__func__, Needs::kContext,
               [&](Machine& m) { m.advance(endOf(m.findStream(handle)), false); });
}

EXPORT int cuCtxSynchronize() {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    for (const auto& [handle, stream] : m.streams) {
      if (stream->context == &m.currentContext()) m.advance(endOf(stream), false);
    }
  });
}

EXPORT int cuStreamWaitEvent(void* stream, void* event, unsigned) {
  return enter(__func__, Needs::kContext,
               [&](Machine& m) { m.enqueue(stream, {{}, {}, m.findEvent(event).mark}); });
}

EXPORT int cuEventCreate(void** handle, unsigned flags) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    auto event = std::make_unique<Event>(Event{&m.currentContext(), !(flags & kDisableTiming)});
    *handle = event.get();
    m.events[*handle] = std::move(event);
  });
}

EXPORT int cuEventDestroy_v2(void* handle) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    findOwnEvent(m, handle);
    m.events.erase(handle);
  });
}

EXPORT int cuEventRecord(void* event, void* stream) {
  return enter(__func__, Needs::kContext,
               [&](Machine& m) { findOwnEvent(m, event).mark = endOf(m.findStream(stream)); });
}

/** The poll that runs the work still says "not ready", so every caller meets that answer. */
EXPORT int cuEventQuery(void* handle) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    const Mark& mark = findOwnEvent(m, handle).mark;
    if (mark.isReached()) return;
    m.advance(mark, true);
    throw kNotReady;
  });
}

EXPORT int cuEventSynchronize(void* handle) {
  return enter(__func__, Needs::kContext,
               [&](Machine& m) { m.advance(findOwnEvent(m, handle).mark, false); });
}

EXPORT int cuEventElapsedTime(float* milliseconds, void* earlier, void* later) {
  return enter(__func__, Needs::kContext, [&](Machine& m) {
    const Event &start = findOwnEvent(m, earlier), &end = findOwnEvent(m, later);
    for (const Event* event : {&start, &end}) {
      if (!event->timing || !event->mark.stream) m.refuse(kInvalidHandle, "the event has no time");
      if (!event->mark.isReached()) m.refuse(kNotReady, "the event is not done");
    }
    *milliseconds = kMillisecondsPerWork * std::int64_t(end.mark.count - start.mark.count);
  });
}
