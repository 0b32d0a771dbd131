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
//   FAULT_LOG=PATH      appends "PID write|start|sync|rename OFFSET FILE" for each such call.
// fallocate is always unsupported, or a full disk would show before the first write.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string>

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

bool is_chosen_rank() {
  const long rank = setting("OMPI_COMM_WORLD_RANK", setting("PMI_RANK", 0));
  return setting("FAULT_RANK", rank) == rank;
}

void log_call(const char* call, off_t offset, const std::string& path) {
  if (std::getenv("FAULT_LOG") == nullptr) return;
  static const int log = open(std::getenv("FAULT_LOG"), O_WRONLY | O_CREAT | O_APPEND, 0600);
  dprintf(log, "%d %s %lld %s\n", getpid(), call, static_cast<long long>(offset), path.c_str());
}

/// Logs a call, and says whether it is to fail.
bool note_call(const char* call, off_t offset, const std::string& path) {
  log_call(call, offset, path);
  static long calls = 0;
  if (!is_of_job(path) || !is_chosen_rank() || ++calls != setting("FAULT_CALL", 0)) return false;
  if (setting("FAULT_KILL", 0) != 0) raise(SIGKILL);
  return true;
}

bool exceeds_quota(const std::string& path, std::size_t bytes) {
  static long written = 0;
  if (!path.ends_with(".partial")) return false;
  if (bytes >= 65536) usleep(setting("FAULT_DELAY", 0) * ((bytes + (1 << 20) - 1) >> 20));
  written += static_cast<long>(bytes);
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
  if (note_call("write", offset, path) || exceeds_quota(path, bytes))
    return failure(static_cast<ssize_t>(bytes));
  return real<ssize_t(int, Buffer, Count, off_t)>(name)(descriptor, buffer, count, offset);
}

int control(const char* name, int descriptor, int command, void* argument) {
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
  std::size_t bytes = 0;
  for (int i = 0; i < count; ++i) bytes += parts[i].iov_len;
  return write_or_fail("pwritev", descriptor, parts, count, offset, bytes);
}

ssize_t pread(int descriptor, void* data, std::size_t bytes, off_t offset) {
  static long left = is_chosen_rank() ? setting("FAULT_READS", 0) : 0;
  if (left == 0 || bytes < 65536 || !path_of(descriptor).ends_with(".partial"))
    return real<ssize_t(int, void*, std::size_t, off_t)>("pread")(descriptor, data, bytes, offset);
  --left;
  errno = EIO;
  return -1;
}

ssize_t pread64(int descriptor, void* data, std::size_t bytes, off_t offset) {
  return pread(descriptor, data, bytes, offset);
}

int fsync(int descriptor) {
  if (note_call("sync", 0, path_of(descriptor))) return failure(0);
  if (setting("FAULT_SYNC", setting("FAULT_DELAY", -1)) >= 0)
    return usleep(setting("FAULT_SYNC", 0));
  return real<int(int)>("fsync")(descriptor);
}

int sync_file_range(int descriptor, off64_t offset, off64_t bytes, unsigned flags) {
  log_call("start", offset, path_of(descriptor));
  return real<int(int, off64_t, off64_t, unsigned)>("sync_file_range")(descriptor, offset, bytes,
                                                                       flags);
}

int rename(const char* from, const char* to) noexcept {
  if (note_call("rename", 0, from)) return failure(-1);
  return real<int(const char*, const char*)>("rename")(from, to);
}

int fallocate(int /*descriptor*/, int /*mode*/, off_t /*offset*/, off_t /*bytes*/) {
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
