// Checked system calls on files.

#include "core/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <tuple>

#include "core/error.hpp"

namespace kindling::detail {

bool path_exists(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0;
}

bool is_irregular(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
}

std::string stamp_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return concat(status.st_size, ' ', status.st_mtim.tv_sec, ' ', status.st_mtim.tv_nsec);
}

std::string folder_of(const std::string& path) {
  const std::string folder = std::filesystem::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

std::string path_beside(const std::string& path, const std::string& name) {
  return std::filesystem::path(path).replace_filename(name);
}

std::string target_of(const std::string& path) {
  constexpr int most_links = 40;
  std::filesystem::path target = path;
  for (int links = 0; links < most_links; ++links) {
    std::error_code is_no_link;
    const auto next = std::filesystem::read_symlink(target, is_no_link);
    if (is_no_link) return target;
    target = target.parent_path() / next;
  }
  fail(path, std::strerror(ELOOP));
}

std::string file_system_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  const std::string device = concat(' ', major(status.st_dev), ':', minor(status.st_dev), ' ');
  std::ifstream mounts("/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::size_t type = line.find(" - ") + 3;
    if (line.find(device) < type) return line.substr(type, line.find(' ', type) - type);
  }
  return "";
}

Permissions::Permissions(const std::string& path) {
  if (stat(path.c_str(), &status_.emplace()) != 0) status_.reset();
}

void Permissions::give_to(const std::string& path, mode_t added_mode) const {
  if (!status_) return;
  std::ignore = chown(path.c_str(), static_cast<uid_t>(-1), status_->st_gid);
  chmod(path.c_str(), (status_->st_mode & ACCESSPERMS) | added_mode);
}

PosixFile::PosixFile(std::string path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_with((flags & O_CREAT) != 0 ? "create" : "open", errno);
}

PosixFile::~PosixFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void PosixFile::fail_with(const char* action, int code) const {
  throw SystemError(concat("cannot ", action, ' ', path_, ": ", std::strerror(code)));
}

struct stat PosixFile::status() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail_with("examine", errno);
  return status;
}

std::int64_t PosixFile::size() const { return status().st_size; }

void PosixFile::read_at(std::int64_t offset, void* data, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t got = pread(descriptor_, static_cast<char*>(data) + done, bytes - done,
                              offset + static_cast<off_t>(done));
    if (got == 0) {
      std::memset(static_cast<char*>(data) + done, 0, bytes - done);
      return;
    }
    if (got < 0 && errno != EINTR) fail_with("read", errno);
    done += std::max<ssize_t>(got, 0);
  }
}

void PosixFile::write_at(std::int64_t offset, const void* data, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t put = pwrite(descriptor_, static_cast<const char*>(data) + done, bytes - done,
                               offset + static_cast<off_t>(done));
    if (put < 0 && errno != EINTR) fail_with("write", errno);
    done += std::max<ssize_t>(put, 0);
  }
}

void PosixFile::truncate(std::int64_t bytes) const {
  if (ftruncate(descriptor_, bytes) != 0) fail_with("resize", errno);
}

void PosixFile::rename_to(const std::string& path) {
  if (std::rename(path_.c_str(), path.c_str()) != 0)
    throw SystemError(concat("cannot rename ", path_, " to ", path, ": ", std::strerror(errno)));
  path_ = path;
}

void PosixFile::sync() const {
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail_with("sync", errno);
}

// Without a flag that waits, it leaves any error for the sync to report.
void PosixFile::start_write_back(std::int64_t offset, std::int64_t bytes) const {
  sync_file_range(descriptor_, offset, bytes, SYNC_FILE_RANGE_WRITE);
}

void PosixFile::drop_from_cache() const {
  fdatasync(descriptor_);  // a read-only file system refuses, and has nothing to write
  if (const int code = posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED); code != 0)
    fail_with("drop from the cache", code);
}

void PosixFile::flush() const {
  if (close(dup(descriptor_)) != 0 && errno != EINTR) fail_with("write", errno);
}

void PosixFile::reserve(std::int64_t offset, std::int64_t bytes) const {
  // posix_fallocate would fall back on writing every block. The space is taken in steps, since a
  // signal undoes a whole call.
  constexpr std::int64_t step = std::int64_t{1} << 30;
  for (std::int64_t done = 0; done < bytes;) {
    if (fallocate(descriptor_, 0, offset + done, std::min(step, bytes - done)) == 0) {
      done += step;
    } else if (errno == EOPNOTSUPP || errno == ENOSYS || errno == EINVAL) {
      return;
    } else if (errno != EINTR) {
      fail_with("reserve space for", errno);
    }
  }
}

void PosixFile::require_room(std::int64_t bytes, std::int64_t size) const {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && static_cast<rlim_t>(size) > limit.rlim_cur) {
    fail<SystemError>(path_, std::strerror(EFBIG), ": it needs ", size,
                      " bytes, and the file size limit (ulimit -f) is ", limit.rlim_cur);
  }
  struct statvfs disk{};
  if (bytes <= 0 || fstatvfs(descriptor_, &disk) != 0 || disk.f_blocks == 0) return;
  const std::uint64_t free = (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize;
  if (static_cast<std::uint64_t>(bytes) > free) {
    fail<SystemError>(path_, std::strerror(ENOSPC), ": it needs ", bytes, " more bytes, and ", free,
                      " are free");
  }
}

PosixFile::Lock PosixFile::try_lock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return Lock::held;
  return errno == EWOULDBLOCK ? Lock::busy : Lock::unsupported;
}

bool PosixFile::is_linked() const {
  struct stat named{};
  struct stat held{};
  return stat(path_.c_str(), &named) == 0 && fstat(descriptor_, &held) == 0 &&
         named.st_ino == held.st_ino;
}

}  // namespace kindling::detail
