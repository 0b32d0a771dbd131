// Where, when and how a command ran.

#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"
#include "distributed/team.hpp"

namespace kindling::detail {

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

}  // namespace kindling::detail
