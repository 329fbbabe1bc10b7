#include "file.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

namespace ferry {
namespace {

// Smaller writes are left to the kernel, which gathers them into larger ones.
constexpr int64_t kWritebackBytes = 1 << 20;

// Repeats `transfer(offset, nbytes)`, which may do less than it is asked, until all is done.
template <class Transfer>
int transferAll(int64_t begin, int64_t end, int errorIfStuck, Transfer transfer) {
  while (begin < end) {
    const ssize_t done = transfer(begin, end - begin);
    if (done == 0) return errorIfStuck;
    if (done < 0 && errno != EINTR) return errno;
    if (done > 0) begin += done;
  }
  return 0;
}

// The disk then works during the save, not only in its closing fsync, which reports any failure.
void startWriteback([[maybe_unused]] int fd, [[maybe_unused]] int64_t position,
                    [[maybe_unused]] int64_t nbytes) {
#ifdef SYNC_FILE_RANGE_WRITE
  sync_file_range(fd, position, nbytes, SYNC_FILE_RANGE_WRITE);
#endif
}

}  // namespace

Work readWork(int fd, int64_t position, char* dst) {
  return [=](int64_t begin, int64_t end) {
    return transferAll(begin, end, kEndOfFile, [&](int64_t offset, int64_t nbytes) {
      return pread(fd, dst + offset, nbytes, position + offset);
    });
  };
}

bool readCached([[maybe_unused]] int fd, [[maybe_unused]] int64_t position, char* dst,
                int64_t nbytes) {
  [[maybe_unused]] const iovec into{dst, static_cast<size_t>(nbytes)};
#ifdef RWF_NOWAIT
  return preadv2(fd, &into, 1, position, RWF_NOWAIT) == nbytes;
#else
  return false;
#endif
}

Work writeWork(int fd, int64_t position, const char* src) {
  return [=](int64_t begin, int64_t end) {
    const int error = transferAll(begin, end, EIO, [&](int64_t offset, int64_t nbytes) {
      return pwrite(fd, src + offset, nbytes, position + offset);
    });
    if (end - begin >= kWritebackBytes) startWriteback(fd, position + begin, end - begin);
    return error;
  };
}

}  // namespace ferry
