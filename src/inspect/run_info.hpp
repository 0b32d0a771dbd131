// What a build is made of, and where, when and how a command ran.

#pragma once

#include <kindling/core/device.hpp>
#include <string>
#include <vector>

#include "core/utility.hpp"
#include "distributed/communicator.hpp"

namespace kindling::detail {

/// A table of versions, backends and devices. `threads` are a rank's.
std::string about_text(const Team& team, int threads, bool has_device);

std::string compiler_name();
/// Each library's version, by its name.
Json library_versions();

struct Circumstances {
  std::vector<std::string> command_line;
  /// Since the process started.
  double wall_seconds;
  int ranks;
  /// Those of a rank.
  int threads;
  std::int64_t nodes;
  /// On the fullest node.
  std::int64_t ranks_per_node;
  std::int64_t peak_resident_bytes;
};

/// As they are now. Collective.
Circumstances circumstances_of(const Team& team, std::vector<std::string> command_line, int threads,
                               double wall_seconds);

/// The keys with which every report begins.
Json json_of(const Circumstances& circumstances);

/// As require_safe_to_write, for the file of --report.
void require_safe_to_report(const std::string& path, const std::vector<std::string>& precious,
                            bool force);

/// "tuned" or "portable": those that make values on this device.
std::string_view name_of_kernels(Device device);

}  // namespace kindling::detail
