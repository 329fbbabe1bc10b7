// Note [Thread state at exit]
// `exit` destroys its thread's thread-local objects first, and static objects after them. HIP keeps
// a record of each thread in a thread-local object, unless that thread loaded the library, and a
// static destructor then deletes the exiting thread's record again. So between the two we give the
// thread the library's initial thread-local bytes, and make one call that builds a new record.
// Thread-local destructors have had their turn by then, so the static one is its only owner.
#pragma once

#include "driver.h"

namespace gpu {

/** Makes the driver's first call, which may be slow. Safe to repeat. */
void guardExit(const Driver* driver);

}  // namespace gpu
