// The bytes and seconds of one rank's work.

#pragma once

#include "distributed/team.hpp"
#include "job/options.hpp"

namespace kindling::detail {

struct Tally {
  std::int64_t generated_bytes = 0;
  std::int64_t written_bytes = 0;
  std::int64_t resumed_bytes = 0;
  double generating = 0;
  double digesting = 0;
  double writing = 0;
  double syncing = 0;

  /// A report of the whole team's bytes and phases. Collective.
  WriteReport over(const Team& team) const;
};

}  // namespace kindling::detail
