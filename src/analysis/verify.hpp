// Checking a file against the recipes and digests that it carries.

#pragma once

#include <kindling/backend/device.hpp>
#include <optional>
#include <string>
#include <vector>

#include "hdf5/stored_digests.hpp"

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

struct VerifyRequest {
  std::string path;
  /// Where the values are regenerated.
  Device device{};
  Reading reading{};
  /// Whether each node first drops the file from its page cache, which is not timed.
  bool drops_cache = false;
};

struct Verification {
  std::vector<Verdict> verdicts;
  /// Its bytes and times.
  WriteReport work;
};

/// Regenerates and compares every dataset that has a recipe, and checks every digest. Collective.
Verification verify_file(const VerifyRequest& request, const Team& team);

}  // namespace kindling::detail
