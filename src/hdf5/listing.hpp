// Finding what a file holds.

#pragma once

#include <string>
#include <vector>

#include "hdf5/handle.hpp"

namespace kindling::detail {

struct Listing {
  std::vector<std::string> numeric;
  std::vector<std::string> other_datasets;
  std::vector<std::string> sparse_groups;
};

/// Everything below a group, in the order of the names. Links to other files are not followed.
Listing list_datasets(hid_t group);

}  // namespace kindling::detail
