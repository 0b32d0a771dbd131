// Looking into any HDF5 file.

#pragma once

#include <functional>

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
  bool with_statistics = true;
  Scale scale = Scale::linear;
  /// Told the bytes that all ranks have read, as far as this one can tell, and have to.
  std::function<void(std::int64_t done, std::int64_t total)> progress{};
};

/// Collective. The result is complete on the first rank.
InspectedFile inspect_file(const InspectRequest& request, const Team& team);

}  // namespace kindling::detail
