#pragma once

#include <cstdint>

#include "pool.h"

namespace ferry {

// The error of a read that met the end of the file. All others are values of errno.
constexpr int kEndOfFile = -1;

// The units of this work are bytes, counted from `position` and from the address.
Work readWork(int fd, int64_t position, char* dst);
// Reads past the page cache, or as `readWork` does where that fails.
Work directReadWork(int fd, int64_t position, char* dst);
Work writeWork(int fd, int64_t position, const char* src);

// Moves a descriptor's own position on, and returns where it was. It gives -1, and does nothing,
// unless reads and writes at a position work: on a regular file that is not being appended to.
int64_t advance(int fd, int64_t nbytes);

// Reads now, and says whether it got all the bytes. It never waits for a disk.
bool readCached(int fd, int64_t position, char* dst, int64_t nbytes);
// Whether a byte of a file on a local disk is out of the page cache, which it then starts to enter.
bool isUncached(int fd, int64_t position);

}  // namespace ferry
