#pragma once

#include <kindling/hdf5.hpp>

namespace kindling::app {

/// An XDMF description of the recipes in a file: one uniform grid for each shape, with its tensors
/// as point data. Those that XDMF cannot show are named on standard error.
std::string xdmf_text(const std::string& path, const std::vector<hdf5::Item>& items);

}  // namespace kindling::app
