// Looking into any HDF5 file.

#pragma once

#include "analysis/inspection.hpp"

namespace kindling::detail {

struct InspectRequest {
  std::string path;
  /// A dataset or a group. The whole file is "".
  std::string within{};
  /// Elements of the one dataset to show, and what the caller calls that option.
  std::optional<std::string> slice{};
  std::string slice_term = "slice";
  bool lists_slice = false;
  bool with_heat_maps = false;
};

/// Collective. The result is complete on the first rank.
InspectedFile inspect_file(const InspectRequest& request, const Team& team);

}  // namespace kindling::detail
