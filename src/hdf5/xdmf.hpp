// XDMF, through which ParaView and VisIt open a file.

#pragma once

#include <kindling/io/item.hpp>
#include <string>
#include <vector>

namespace kindling::detail {

struct Xdmf {
  /// One uniform grid for each shape, with its tensors as point data.
  std::string text;
  /// The tensors that are not dense, real and of 1 to 3 dimensions, or have a ':' in their path.
  std::vector<std::string> left_out;
};

/// Describes the recipes in the file at `path`.
Xdmf xdmf_of(const std::string& path, const std::vector<hdf5::Item>& items);

}  // namespace kindling::detail
