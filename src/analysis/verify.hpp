// Checking a file against the recipes and digests that it carries.

#pragma once

#include <kindling/core/device.hpp>
#include <optional>
#include <string>
#include <vector>

#include "distributed/team.hpp"

namespace kindling::detail {

struct Verdict {
  enum class Check : std::uint8_t { nothing, digest, values };
  std::string name;
  Check check = Check::nothing;
  /// Why no more could be checked.
  std::string limit{};
  /// Unless the dataset passed. Complete on the first rank only.
  std::optional<std::string> fault{};
};

/// Regenerates and compares every dataset that has a recipe, and checks every digest. Collective.
/// The device regenerates.
std::vector<Verdict> verify_file(const std::string& path, const Team& team, Device device);

}  // namespace kindling::detail
