// What the operating system says of memory, processors and time.

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace kindling::detail {

/// The bytes that the system, or this process's control group, could still provide. `root` is
/// the folder that holds /proc and /sys.
std::int64_t available_host_memory(const std::string& root = "");

/// How many processors' time its control group is given, if that is limited.
std::optional<double> processor_quota(const std::string& root = "");

std::string host_name();
/// The value of an environment variable, which is empty if it is not set.
std::string environment(const char* name);

/// The most that this process has held at one time.
std::int64_t peak_resident_bytes();
/// The size of the largest cache that one core can use.
std::int64_t last_cache_bytes();

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  /// Gives the seconds so far, and starts again.
  double lap() { return std::exchange(*this, {}).seconds(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace kindling::detail
