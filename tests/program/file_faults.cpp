// Preloaded into the program, to give it a file system that misbehaves:
//   FAULT_AFTER=BYTES   a process's writes to *.partial fail once it has written that much,
//   FAULT_ERRNO=NUMBER  with this error, or with 0 are dropped while reporting success,
//   FAULT_RANK=RANK     on that rank alone.
//   FAULT_NO_LOCKS=1    flock is unsupported.
//   FAULT_DELAY=MICROSECONDS  slows each large write, so that a test can interrupt the job.
//   FAULT_LOG=PATH      appends "PID write|sync|rename OFFSET FILE" for each such call.
// fallocate is always unsupported, or a full disk would show before the first write.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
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

void log_call(const char* call, off_t offset, const std::string& path) {
  if (std::getenv("FAULT_LOG") == nullptr) return;
  static const int log = open(std::getenv("FAULT_LOG"), O_WRONLY | O_CREAT | O_APPEND, 0600);
  dprintf(log, "%d %s %lld %s\n", getpid(), call, static_cast<long long>(offset), path.c_str());
}

bool is_faulty(int descriptor, std::size_t bytes) {
  static long written = 0;
  if (!path_of(descriptor).ends_with(".partial")) return false;
  if (bytes >= 65536) usleep(setting("FAULT_DELAY", 0));
  const long rank = setting("OMPI_COMM_WORLD_RANK", setting("PMI_RANK", 0));
  written += static_cast<long>(bytes);
  return setting("FAULT_RANK", rank) == rank && written > setting("FAULT_AFTER", written);
}

template <class Buffer, class Count>
ssize_t write_or_fail(const char* name, int descriptor, Buffer buffer, Count count, off_t offset,
                      std::size_t bytes) {
  log_call("write", offset, path_of(descriptor));
  if (!is_faulty(descriptor, bytes)) {
    return real<ssize_t(int, Buffer, Count, off_t)>(name)(descriptor, buffer, count, offset);
  }
  errno = static_cast<int>(setting("FAULT_ERRNO", ENOSPC));
  return errno == 0 ? static_cast<ssize_t>(bytes) : -1;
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

int fsync(int descriptor) {
  log_call("sync", 0, path_of(descriptor));
  return real<int(int)>("fsync")(descriptor);
}

int rename(const char* from, const char* to) noexcept {
  log_call("rename", 0, from);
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
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
