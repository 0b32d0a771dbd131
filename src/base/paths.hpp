// Files by their names.

#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

namespace kindling::detail {

/// True of a dangling link too.
bool path_exists(const std::string& path);
/// Whether something is there that is no regular file: a link, a folder, a FIFO or a device.
bool is_irregular(const std::string& path);
std::string folder_of(const std::string& path);
/// Where symbolic links lead from this name, whether or not a file is there.
std::string target_of(const std::string& path);

/// Who may use a file, to be handed on to the one that replaces it.
class Permissions {
 public:
  /// Where there is no file, there is nothing to hand on.
  explicit Permissions(const std::string& path);
  /// As far as the file system allows.
  void give_to(const std::string& path, mode_t added_mode = 0) const;

 private:
  std::optional<struct stat> status_;
};

}  // namespace kindling::detail
