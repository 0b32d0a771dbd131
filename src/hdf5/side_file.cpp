// Writes small text files, and never destroys another file in doing so.

#include "hdf5/side_file.hpp"

#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <regex>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace kindling::detail {
namespace fs = std::filesystem;

bool same_file(const std::string& first, const std::string& second) {
  std::error_code ignored;
  const auto whole = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(target_of(path), ignored), ignored);
  };
  return !first.empty() && !second.empty() && !whole(first).empty() &&
         whole(first) == whole(second);
}

namespace {

/// Whether the path is something like /dev/stdout, which may lead to a log that must not be
/// truncated.
bool is_stream(const std::string& path) {
  std::error_code ignored;
  return is_irregular(path) && (path.starts_with("/dev/") || path.starts_with("/proc/") ||
                                (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)));
}

}  // namespace

bool starts_like(const std::string& path, const char* pattern) {
  char start[256] = {};
  std::ifstream(path).read(start, sizeof start - 1);
  return std::regex_search(start, std::regex(pattern), std::regex_constants::match_continuous);
}

void require_safe_to_write(const std::string& what, const std::string& path,
                           const std::vector<std::string>& precious, const Replacing& replacing) {
  for (const std::string& other : precious) {
    if (same_file(path, other))
      fail(what, in_quotes(path), " would overwrite a file that this command reads or writes");
  }
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) fail(what, in_quotes(path), " is a folder");
  if (!is_stream(path) && fs::is_regular_file(path, ignored) && fs::file_size(path, ignored) > 0) {
    if (starts_like(path, "\x89HDF"))
      fail(what, in_quotes(path), " is an HDF5 file, which would be lost");
    if (!replacing.force && !replacing.is_own(path)) {
      fail_in_the_way(what, in_quotes(path),
                      " exists, and Kindling did not write it for this; move it, or use ",
                      replacing.force_spelling, " to replace it");
    }
  }
  const std::string needed = fs::exists(path, ignored) ? path : folder_of(target_of(path));
  if (access(needed.c_str(), W_OK) != 0)
    fail<SystemError>(what, "cannot write ", path, ": ", std::strerror(errno));
}

void write_text_file(const std::string& path, const std::string& text) {
  std::error_code ignored;
  // Something like /dev/stdout is written to, not replaced.
  const bool in_place = is_irregular(path);
  const std::string target = in_place ? path : concat(path, '.', getpid(), ".new");
  std::ofstream file(target, is_stream(path) ? std::ios::app : std::ios::out);
  if (!in_place) Permissions(path).give_to(target);
  file << text;
  file.close();
  if (file && (in_place || std::rename(target.c_str(), path.c_str()) == 0)) return;
  const int code = errno;
  if (!in_place) fs::remove(target, ignored);
  throw SystemError(concat("cannot write ", path, ": ", std::strerror(code)));
}

}  // namespace kindling::detail
