#pragma once

#include <atomic>

#include "driver.h"

namespace gpu {

/** Shared with the poller, so that destroying an event cannot pull it from under a wait. */
struct Event {
  Event(const Context& context, unsigned flags) : context(context) {
    context.call(context.driver.createEvent, &handle, flags);
  }
  ~Event() { context.attempt(context.driver.destroyEvent, handle); }

  bool isDone() const {
    const Status status = context.attempt(context.driver.queryEvent, handle);
    if (status == kNotReady) return false;
    context.driver.queryEvent.check(status, &context);
    return true;
  }

  const Context& context;
  EventHandle handle = nullptr;
  /** An event is only recorded again once it is done, so a change here also means done. */
  std::atomic<unsigned> records{0};
};

}  // namespace gpu
