// Files, by their names and by their descriptors.

#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace kindling::detail {

/// A dangling link counts as existing.
bool path_exists(const std::string& path);
/// Whether something is there that is no regular file: a link, a folder, a FIFO or a device.
bool is_irregular(const std::string& path);
/// Gives a text that tells a file from any that later takes its place. It is empty if there is no
/// file. A journal stores it.
std::string stamp_of(const std::string& path);
std::string folder_of(const std::string& path);
/// The path of a file of this name in the folder of `path`.
std::string path_beside(const std::string& path, const std::string& name);
/// Where symbolic links lead from this name, whether or not a file is there.
std::string target_of(const std::string& path);

/// The type of the file system that holds this path, such as "ext4" or "lustre". It is empty if
/// the system does not say.
std::string file_system_of(const std::string& path);

/// A file's owner and mode, to be handed on to the file that replaces it.
class Permissions {
 public:
  /// Where there is no file, there is nothing to hand on.
  explicit Permissions(const std::string& path);
  /// It applies as much of them as the file system allows.
  void give_to(const std::string& path, mode_t added_mode = 0) const;

 private:
  std::optional<struct stat> status_;
};

/// An open file descriptor. Failures throw SystemError with the path and the system's reason.
class PosixFile {
 public:
  PosixFile(std::string path, int flags);
  PosixFile(PosixFile&& other) noexcept
      : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  PosixFile& operator=(PosixFile&& other) noexcept {
    std::swap(path_, other.path_);
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~PosixFile();

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  struct stat status() const;
  std::int64_t size() const;
  /// Bytes beyond the end read as zero.
  void read_at(std::int64_t offset, void* data, std::size_t bytes) const;
  void write_at(std::int64_t offset, const void* data, std::size_t bytes) const;
  void truncate(std::int64_t bytes) const;
  /// Replaces any file of that name.
  void rename_to(const std::string& path);
  void sync() const;
  /// Starts writing a range of the page cache to the disk without waiting, so that a later sync
  /// finds little left.
  void start_write_back(std::int64_t offset, std::int64_t bytes) const;
  /// Writes the file's pages in this node's cache to the disk, and then evicts them.
  void drop_from_cache() const;
  /// Does what closing would, which is when NFS sends writes to its server and reports their
  /// errors.
  void flush() const;
  /// Claims disk space for a range where the file system can, so that a full disk shows now and not
  /// in mid-write.
  void reserve(std::int64_t offset, std::int64_t bytes) const;
  /// Throws unless the disk has room for `bytes` more, and this process may make the file `size`.
  void require_room(std::int64_t bytes, std::int64_t size) const;

  enum class Lock : std::uint8_t { held, busy, unsupported };
  Lock try_lock() const;
  /// Whether the path still leads to this file.
  bool is_linked() const;

  [[noreturn]] void fail_with(const char* action, int code) const;

 private:
  std::string path_;
  int descriptor_;
};

}  // namespace kindling::detail
