// Preloaded into the program, to give it a file system that misbehaves:
//   FAULT_AFTER=BYTES   a process's writes to *.partial fail once it has written that much,
//   FAULT_ERRNO=NUMBER  with this error, or with 0 are dropped while reporting success.
//   FAULT_CALL=N        its Nth write, sync or rename of *.partial or *.journal fails likewise,
//   FAULT_KILL=1        or kills it instead.
//   FAULT_READS=N       its first N large reads of *.partial fail with EIO.
//   FAULT_RANK=RANK     confines those to one rank.
//   FAULT_NO_LOCKS=1    flock and fcntl's locks are unsupported.
//   FAULT_DELAY=MICROSECONDS  for each MiB or less of a large write, so that a test can interrupt.
//   FAULT_SYNC=MICROSECONDS   that a sync takes. With either, the real disk's time is left out.
//   FAULT_STALL=MICROSECONDS  more for one MiB in FAULT_STALL_EVERY, at random by rank and amount.
//   FAULT_STALL_RANK=RANK     confines that to one rank.
//   FAULT_NO_DIRECT=1   direct I/O cannot be turned on; with 2, each direct write is refused.
//   FAULT_LOG=PATH      appends "PID CALL OFFSET BYTES FILE" for each write, start of write-back,
//                       sync and rename; with FAULT_LOG_ALL=1 also for each read and fallocate,
//                       and for each delay, with its microseconds as the bytes.
// fallocate is always unsupported, or a full disk would show before the first write.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <thread>

namespace {

long setting(const char* name, long otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::atol(value) : otherwise;
}

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::string path_of(int descriptor) {
  char path[4096];
  const ssize_t length =
      readlink(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), path, sizeof path);
  return {path, length < 0 ? 0 : static_cast<std::size_t>(length)};
}

bool is_of_job(const std::string& path) {
  return path.ends_with(".partial") || path.ends_with(".journal");
}

long own_rank() { return setting("OMPI_COMM_WORLD_RANK", setting("PMI_RANK", 0)); }
bool is_chosen_rank() { return setting("FAULT_RANK", own_rank()) == own_rank(); }

void log_call(const char* call, long offset, std::size_t bytes, const std::string& path) {
  if (std::getenv("FAULT_LOG") == nullptr) return;
  static const int log = open(std::getenv("FAULT_LOG"), O_WRONLY | O_CREAT | O_APPEND, 0600);
  dprintf(log, "%d %s %ld %zu %s\n", getpid(), call, offset, bytes, path.c_str());
}

void log_other_call(const char* call, long offset, std::size_t bytes, int descriptor) {
  if (setting("FAULT_LOG_ALL", 0) != 0) log_call(call, offset, bytes, path_of(descriptor));
}

/// Logs a call, and says whether it is to fail.
bool note_call(const char* call, off_t offset, std::size_t bytes, const std::string& path) {
  log_call(call, offset, bytes, path);
  static std::atomic<long> calls = 0;
  if (!is_of_job(path) || !is_chosen_rank() || ++calls != setting("FAULT_CALL", 0)) return false;
  if (setting("FAULT_KILL", 0) != 0) raise(SIGKILL);
  return true;
}

void delay(int descriptor, std::size_t bytes) {
  static std::mt19937_64 dice(own_rank());
  long microseconds = 0;
  for (std::size_t done = 0; done < bytes; done += 1 << 20) {
    microseconds += setting("FAULT_DELAY", 0);
    if (setting("FAULT_STALL_RANK", own_rank()) == own_rank() &&
        dice() % setting("FAULT_STALL_EVERY", 1) == 0)
      microseconds += setting("FAULT_STALL", 0);
  }
  if (microseconds == 0) return;
  log_other_call("delay", 0, microseconds, descriptor);
  std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
}

bool exceeds_quota(const std::string& path, std::size_t bytes) {
  static std::atomic<long> of_all = 0;
  if (!path.ends_with(".partial")) return false;
  const long written = of_all += static_cast<long>(bytes);
  return is_chosen_rank() && written > setting("FAULT_AFTER", written);
}

template <class Result>
Result failure(Result if_dropped) {
  errno = static_cast<int>(setting("FAULT_ERRNO", ENOSPC));
  return errno == 0 ? if_dropped : -1;
}

template <class Buffer, class Count>
ssize_t write_or_fail(const char* name, int descriptor, Buffer buffer, Count count, off_t offset,
                      std::size_t bytes) {
  const std::string path = path_of(descriptor);
  if (setting("FAULT_NO_DIRECT", 0) == 2 && (fcntl(descriptor, F_GETFL) & O_DIRECT) != 0) {
    errno = EINVAL;
    return -1;
  }
  if (path.ends_with(".partial") && bytes >= 65536) delay(descriptor, bytes);
  if (note_call("write", offset, bytes, path) || exceeds_quota(path, bytes))
    return failure(static_cast<ssize_t>(bytes));
  return real<ssize_t(int, Buffer, Count, off_t)>(name)(descriptor, buffer, count, offset);
}

std::size_t bytes_in(const iovec* parts, int count) {
  std::size_t bytes = 0;
  for (int i = 0; i < count; ++i) bytes += parts[i].iov_len;
  return bytes;
}

int control(const char* name, int descriptor, int command, void* argument) {
  if (command == F_SETFL && (reinterpret_cast<std::uintptr_t>(argument) & O_DIRECT) != 0 &&
      setting("FAULT_NO_DIRECT", 0) == 1) {
    errno = EINVAL;
    return -1;
  }
  const bool locks = command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK ||
                     command == F_OFD_SETLKW;
  if (!locks || setting("FAULT_NO_LOCKS", 0) == 0 || !is_of_job(path_of(descriptor)))
    return real<int(int, int, ...)>(name)(descriptor, command, argument);
  errno = ENOSYS;
  return -1;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
extern "C" {

ssize_t pwrite(int descriptor, const void* data, std::size_t bytes, off_t offset) {
  return write_or_fail("pwrite", descriptor, data, bytes, offset, bytes);
}

ssize_t pwrite64(int descriptor, const void* data, std::size_t bytes, off_t offset) {
  return pwrite(descriptor, data, bytes, offset);
}

ssize_t pwritev(int descriptor, const iovec* parts, int count, off_t offset) {
  return write_or_fail("pwritev", descriptor, parts, count, offset, bytes_in(parts, count));
}

ssize_t pread(int descriptor, void* data, std::size_t bytes, off_t offset) {
  log_other_call("read", offset, bytes, descriptor);
  static long left = is_chosen_rank() ? setting("FAULT_READS", 0) : 0;
  if (left == 0 || bytes < 65536 || !path_of(descriptor).ends_with(".partial"))
    return real<ssize_t(int, void*, std::size_t, off_t)>("pread")(descriptor, data, bytes, offset);
  --left;
  errno = EIO;
  return -1;
}

ssize_t preadv(int descriptor, const iovec* parts, int count, off_t offset) {
  log_other_call("read", offset, bytes_in(parts, count), descriptor);
  return real<ssize_t(int, const iovec*, int, off_t)>("preadv")(descriptor, parts, count, offset);
}

ssize_t pread64(int descriptor, void* data, std::size_t bytes, off_t offset) {
  return pread(descriptor, data, bytes, offset);
}

int fsync(int descriptor) {
  if (note_call("sync", 0, 0, path_of(descriptor))) return failure(0);
  if (setting("FAULT_SYNC", setting("FAULT_DELAY", -1)) >= 0)
    return usleep(setting("FAULT_SYNC", 0));
  return real<int(int)>("fsync")(descriptor);
}

int sync_file_range(int descriptor, off64_t offset, off64_t bytes, unsigned flags) {
  log_call("start", offset, bytes, path_of(descriptor));
  return real<int(int, off64_t, off64_t, unsigned)>("sync_file_range")(descriptor, offset, bytes,
                                                                       flags);
}

int rename(const char* from, const char* to) noexcept {
  if (note_call("rename", 0, 0, from)) return failure(-1);
  return real<int(const char*, const char*)>("rename")(from, to);
}

int fallocate(int descriptor, int /*mode*/, off_t offset, off_t bytes) {
  log_other_call("fallocate", offset, bytes, descriptor);
  errno = EOPNOTSUPP;
  return -1;
}

int flock(int descriptor, int operation) {
  if (setting("FAULT_NO_LOCKS", 0) == 0) return real<int(int, int)>("flock")(descriptor, operation);
  errno = ENOSYS;
  return -1;
}

#define FAULTY_FCNTL(name)                                \
  int name(int descriptor, int command, ...) {            \
    std::va_list rest;                                    \
    va_start(rest, command);                              \
    void* argument = va_arg(rest, void*);                 \
    va_end(rest);                                         \
    return control(#name, descriptor, command, argument); \
  }
FAULTY_FCNTL(fcntl)
FAULTY_FCNTL(fcntl64)
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
