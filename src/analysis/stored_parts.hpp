// Where a dataset has storage, so that the rest need not be read.

#pragma once

#include <string>
#include <vector>

#include "hdf5/dataset.hpp"

namespace kindling::detail {

struct StoredParts {
  /// They do not overlap, and every element outside them is the fill value.
  std::vector<Box> boxes{};
  /// The files that a virtual dataset names, and that are not there.
  std::vector<std::string> missing_sources{};

  std::int64_t elements() const;
};

StoredParts stored_parts(const Dataset& dataset);

}  // namespace kindling::detail
