// Reads limits and use from /proc, /sys and the control groups.

#include "core/system.hpp"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "core/text.hpp"

namespace kindling::detail {
namespace {

/// The file's first number, or the one that follows the word `after`.
std::optional<std::int64_t> number_in(const std::string& path, std::string_view after = {}) {
  std::ifstream file(path);
  for (std::string word; !after.empty() && file >> word && word != after;) continue;
  std::int64_t value = 0;
  return file >> value ? std::optional(value) : std::nullopt;
}

/// The folders of this process's control group and of those above it, any of which a batch system
/// may have limited.
std::vector<std::string> control_groups(const std::string& controller, const std::string& root) {
  std::vector<std::string> folders;
  std::ifstream file(root + "/proc/self/cgroup");
  // A line is ID:CONTROLLERS:PATH, and that of version 2 names no controller.
  for (std::string id, names, path;
       std::getline(file, id, ':') && std::getline(file, names, ':') && std::getline(file, path);) {
    if (!names.empty() && std::ranges::count(split(names, ","), controller) == 0) continue;
    const std::string mount = root + "/sys/fs/cgroup" + (names.empty() ? "" : '/' + controller);
    for (path += '/'; !path.empty(); path.pop_back()) {
      if (path.back() == '/') folders.push_back(mount + path);
    }
  }
  return folders;
}

}  // namespace

std::int64_t available_host_memory(const std::string& root) {
  struct Names {
    const char* limit;
    const char* in_use;
    std::string_view of_statistics;
  };
  constexpr Names versions[] = {{"memory.limit_in_bytes", "memory.usage_in_bytes", "total_"},
                                {"memory.max", "memory.current", ""}};
  const auto kibibytes = number_in(root + "/proc/meminfo", "MemAvailable:");
  std::int64_t bytes =
      kibibytes ? *kibibytes * 1024 : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const std::string& group : control_groups("memory", root)) {
    for (const Names& names : versions) {
      const auto limit = number_in(group + names.limit);
      if (!limit) continue;
      std::int64_t in_use = number_in(group + names.in_use).value_or(0);
      // The page cache counts as used memory, but the system frees it on demand.
      for (const char* cache : {"active_file", "inactive_file"})
        in_use -=
            number_in(group + "memory.stat", std::string(names.of_statistics) + cache).value_or(0);
      bytes = std::min(bytes, *limit - std::clamp<std::int64_t>(in_use, 0, *limit));
    }
  }
  return bytes;
}

std::optional<double> processor_quota(const std::string& root) {
  std::optional<double> least;
  for (const std::string& group : control_groups("cpu", root)) {
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(group + "cpu.max") >> quota >> period)) {
      std::ifstream(group + "cpu.cfs_quota_us") >> quota;
      std::ifstream(group + "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) least = std::min(least.value_or(quota / period), quota / period);
  }
  return least;
}

// sysconf is no use here: on AMD's processors it adds up caches that no single core can reach.
std::int64_t last_cache_bytes() {
  constexpr std::int64_t usual_kibibytes = 32 << 10;
  static const std::int64_t bytes =
      1024 * number_in("/sys/devices/system/cpu/cpu0/cache/index3/size").value_or(usual_kibibytes);
  return bytes;
}

std::int64_t peak_resident_bytes() {
  // getrusage is only the fallback, since its peak includes that of the parent process.
  if (const auto kibibytes = number_in("/proc/self/status", "VmHWM:")) return *kibibytes * 1024;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

}  // namespace kindling::detail
