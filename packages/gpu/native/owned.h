// What a driver has given us, where more than one thread may be holding it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "driver.h"

namespace gpu {

/** Two C functions and an argument, as core's `Keeper`. */
using Keeper = std::vector<std::uintptr_t>;

/** Holds what was last offered until core takes it, since a worker can be ended in between. */
class Offer {
 public:
  Keeper of(std::shared_ptr<void> owned);

 private:
  std::shared_ptr<void> owned_;
};

/** Exit handlers tear the driver down, and another library's may still drop a keeper after that. */
bool isExiting();

/** Allocated, pinned or opened memory. It goes back to the driver with its last holder. */
template <class Address>
class Owned : public std::enable_shared_from_this<Owned<Address>> {
 public:
  using Release = Library::Function<Status(Address)> Driver::*;

  Owned(const Context& context, Address address, Release release)
      : context_(context), address_(address), release_(release) {}
  Owned(const Owned&) = delete;

  ~Owned() {
    if (released_ || isExiting()) return;
    // A holder's streams are not ours to know, and freeing is not always a barrier.
    if (kept_) context_.attempt(context_.driver.synchronizeContext);
    context_.attempt(context_.driver.*release_, address_);
  }

  /** Unlike the destructor, it reports a failure, after which it may be tried again. */
  void releaseNow() {
    context_.call(context_.driver.*release_, address_);
    released_ = true;
  }

  Keeper keep(Offer& offer) {
    kept_ = true;
    return offer.of(this->shared_from_this());
  }

 private:
  const Context& context_;
  const Address address_;
  const Release release_;
  bool kept_ = false;
  bool released_ = false;
};

}  // namespace gpu
