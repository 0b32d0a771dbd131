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
  /// The soft and external links.
  std::vector<std::string> links;

  /// Adds the name to the list for its kind of object. A plain group is not listed.
  void add(hid_t object, const std::string& name);
};

/// Everything below a group, in the order of the names. Only hard links are followed.
Listing list_datasets(hid_t group);

}  // namespace kindling::detail
