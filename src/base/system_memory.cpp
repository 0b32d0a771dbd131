// Reads memory figures from /proc, /sys and the control groups.

#include "base/system_memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <string>

namespace kindling::detail {
namespace {

/// The file's first number, or the one that follows the word `after`.
std::optional<std::int64_t> number_in(const std::string& path, std::string_view after = {}) {
  std::ifstream file(path);
  for (std::string word; !after.empty() && file >> word && word != after;) continue;
  std::int64_t value = 0;
  return file >> value ? std::optional(value) : std::nullopt;
}

}  // namespace

std::int64_t available_host_memory() {
  const auto kibibytes = number_in("/proc/meminfo", "MemAvailable:");
  std::int64_t bytes =
      kibibytes ? *kibibytes * 1024 : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  // A batch system limits a job in one of the control groups above its processes.
  std::string group;
  std::getline(std::ifstream("/proc/self/cgroup"), group);
  if (!group.starts_with("0::/")) return bytes;
  for (group = group.substr(3) + '/'; !group.empty(); group.pop_back()) {
    if (group.back() != '/') continue;
    bytes = std::min(bytes, number_in("/sys/fs/cgroup" + group + "memory.max").value_or(bytes));
  }
  return bytes;
}

// Not sysconf, which on AMD's processors adds up caches that no one core can reach.
std::int64_t last_cache_bytes() {
  constexpr std::int64_t usual_kibibytes = 32 << 10;
  static const std::int64_t bytes =
      1024 * number_in("/sys/devices/system/cpu/cpu0/cache/index3/size").value_or(usual_kibibytes);
  return bytes;
}

std::int64_t peak_resident_bytes() {
  // Not getrusage first, whose peak includes that of the process which started this one.
  if (const auto kibibytes = number_in("/proc/self/status", "VmHWM:")) return *kibibytes * 1024;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

}  // namespace kindling::detail
