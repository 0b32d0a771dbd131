// Asks the file system about names.

#include "base/paths.hpp"

#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <tuple>

#include "base/fail.hpp"

namespace kindling::detail {

bool path_exists(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0;
}

bool is_irregular(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
}

std::string folder_of(const std::string& path) {
  const std::string folder = std::filesystem::path(path).parent_path();
  return folder.empty() ? "." : folder;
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

Permissions::Permissions(const std::string& path) {
  if (stat(path.c_str(), &status_.emplace()) != 0) status_.reset();
}

void Permissions::give_to(const std::string& path, mode_t added_mode) const {
  if (!status_) return;
  std::ignore = chown(path.c_str(), static_cast<uid_t>(-1), status_->st_gid);
  chmod(path.c_str(), (status_->st_mode & ACCESSPERMS) | added_mode);
}

}  // namespace kindling::detail
