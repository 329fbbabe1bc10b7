#include "file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>

#include "memory.h"

#if defined(__linux__) && defined(RWF_NOWAIT)
#define FERRY_LINUX_IO
#include <sys/sysmacros.h>
#endif

namespace ferry {
namespace {

// Smaller writes are left to the kernel, which gathers them into larger ones.
constexpr int64_t kWritebackBytes = 1 << 18;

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

#ifdef FERRY_LINUX_IO

// Direct reads must start and end at a disk's blocks, both in the file and in memory.
constexpr int64_t kBlock = 4096;
constexpr int64_t kHugePage = 2 << 20;
constexpr int64_t kLandingBytes = kHugePage + kBlock;

char* landingArea() {
  thread_local const std::unique_ptr<char, void (*)(void*)> area(
      [] {
        char* made = static_cast<char*>(std::aligned_alloc(kHugePage, 2 * kHugePage));
        if (made != nullptr) adviseHugePages(made, kHugePage);
        return made;
      }(),
      std::free);
  return area.get();
}

bool readDirectly(int fd, int64_t position, char* dst, int64_t nbytes) {
  char* landing = landingArea();
  if (landing == nullptr) return false;
  // Setting the flag on `fd` itself would break its other users' reads.
  const std::string path = "/proc/self/fd/" + std::to_string(fd);
  const int direct = open(path.c_str(), O_RDONLY | O_DIRECT | O_CLOEXEC);
  if (direct < 0) return false;
  const int error = transferAll(0, nbytes, kEndOfFile, [&](int64_t offset, int64_t left) {
    const int64_t skipped = (position + offset) % kBlock;
    const int64_t blocks = std::min((skipped + left + kBlock - 1) / kBlock * kBlock, kLandingBytes);
    const int64_t count = pread(direct, landing, blocks, position + offset - skipped);
    if (count < 0) return count;
    const int64_t useful = std::clamp<int64_t>(count - skipped, 0, left);
    std::memcpy(dst + offset, landing + skipped, useful);
    return useful;
  });
  close(direct);
  return error == 0;
}

ssize_t readWithoutWaiting(int fd, int64_t position, char* dst, int64_t nbytes) {
  const iovec into{dst, static_cast<size_t>(nbytes)};
  return preadv2(fd, &into, 1, position, RWF_NOWAIT);
}

// Network and layered file systems have no device of their own.
bool isOnLocalDisk(int fd) {
  struct stat status;
  return fstat(fd, &status) == 0 && major(status.st_dev) != 0;
}

// The file system then need not account for each page as it is written. The write reports failures.
void reserve(int fd, int64_t position, int64_t nbytes) {
  if (isOnLocalDisk(fd)) fallocate(fd, FALLOC_FL_KEEP_SIZE, position, nbytes);
}

// The disk then works during the save, not only in its closing fsync, which reports any failure.
void startWriteback(int fd, int64_t position, int64_t nbytes) {
  sync_file_range(fd, position, nbytes, SYNC_FILE_RANGE_WRITE);
}

#else

bool readDirectly(int, int64_t, char*, int64_t) { return false; }
ssize_t readWithoutWaiting(int, int64_t, char*, int64_t) { return 0; }
bool isOnLocalDisk(int) { return false; }
void reserve(int, int64_t, int64_t) {}
void startWriteback(int, int64_t, int64_t) {}

#endif

}  // namespace

Work readWork(int fd, int64_t position, char* dst) {
  return [=](int64_t begin, int64_t end) {
    return transferAll(begin, end, kEndOfFile, [&](int64_t offset, int64_t nbytes) {
      return pread(fd, dst + offset, nbytes, position + offset);
    });
  };
}

Work directReadWork(int fd, int64_t position, char* dst) {
  return [=, buffered = readWork(fd, position, dst)](int64_t begin, int64_t end) {
    return readDirectly(fd, position + begin, dst + begin, end - begin) ? 0 : buffered(begin, end);
  };
}

Work writeWork(int fd, int64_t position, const char* src) {
  return [=](int64_t begin, int64_t end) {
    const bool isLarge = end - begin >= kWritebackBytes;
    if (isLarge) reserve(fd, position + begin, end - begin);
    const int error = transferAll(begin, end, EIO, [&](int64_t offset, int64_t nbytes) {
      return pwrite(fd, src + offset, nbytes, position + offset);
    });
    if (isLarge) startWriteback(fd, position + begin, end - begin);
    return error;
  };
}

int64_t advance(int fd, int64_t nbytes) {
  struct stat status;
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) return -1;
  if ((fcntl(fd, F_GETFL) & O_APPEND) != 0) return -1;
  const int64_t reached = lseek(fd, nbytes, SEEK_CUR);
  return reached < 0 ? -1 : reached - nbytes;
}

bool readCached(int fd, int64_t position, char* dst, int64_t nbytes) {
  return readWithoutWaiting(fd, position, dst, nbytes) == nbytes;
}

bool isUncached(int fd, int64_t position) {
  char byte;
  return readWithoutWaiting(fd, position, &byte, 1) < 0 && errno == EAGAIN && isOnLocalDisk(fd);
}

}  // namespace ferry
