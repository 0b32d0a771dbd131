// XDMF, through which ParaView and VisIt open a file.

#pragma once

#include <kindling/hdf5.hpp>
#include <string>

namespace kindling::detail {

/// Where `hdf5::write_xdmf` puts the sidecar of this file.
std::string xdmf_path(const std::string& path);

}  // namespace kindling::detail
