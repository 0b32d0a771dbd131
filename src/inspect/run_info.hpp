// What a build is made of, and where, when and how a command ran.

#pragma once

#include <kindling/core/device.hpp>
#include <string>
#include <vector>

#include "core/utility.hpp"
#include "distributed/communicator.hpp"

namespace kindling::detail {

/// A table of versions, backends and devices. `threads` are a rank's.
std::string about_text(const Communicator& communicator, int threads, bool has_device);

std::string compiler_name();
/// Each library's version, by its name.
Json library_versions();

struct RunInfo {
  std::vector<std::string> command_line;
  /// The seconds since the process started.
  double wall_seconds;
  int ranks;
  /// The threads of one rank.
  int threads;
  std::int64_t nodes;
  /// The ranks on the node that has the most.
  std::int64_t ranks_per_node;
  std::int64_t peak_resident_bytes;
};

/// It is collective.
RunInfo gather_run_info(const Communicator& communicator, std::vector<std::string> command_line,
                        int threads, double wall_seconds);

/// The keys with which every report begins.
Json json_of(const RunInfo& run_info);

/// As require_safe_to_write, for the file of --report.
void require_safe_to_report(const std::string& path, const std::vector<std::string>& precious,
                            bool force);

/// Gives "tuned" or "portable", for the kernels that make values on this device.
std::string_view name_of_kernels(Device device);

}  // namespace kindling::detail
