#pragma once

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
  /// Empty if the dataset passed. Complete on the first rank only.
  std::string fault{};
};

/// Regenerates and compares every dataset that has a recipe, and checks every digest. Collective.
std::vector<Verdict> verify_file(const std::string& path, const Team& team);

/// The digests of what these datasets hold. Collective.
std::vector<std::uint64_t> stored_digests(const std::string& path,
                                          const std::vector<std::string>& names, const Team& team);

}  // namespace kindling::detail
