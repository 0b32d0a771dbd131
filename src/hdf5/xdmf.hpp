// XDMF, through which ParaView and VisIt open a file.

#pragma once

#include <kindling/hdf5.hpp>
#include <string>

namespace kindling::detail {

/// Where `hdf5::write_xdmf` puts the sidecar of this file.
std::string xdmf_path(const std::string& path);

/// Whether Kindling wrote the sidecar, for the HDF5 file at `path` or for one that is gone.
bool is_own_sidecar(const std::string& sidecar, const std::string& path);

/// Removes the sidecar that Kindling wrote for this file, which is about to be replaced.
void remove_sidecar(const std::string& path);

/// Does what hdf5::write_xdmf does, and spells the options in its messages as the caller does.
hdf5::XdmfReport write_sidecar(const std::string& path, bool force,
                               std::string_view force_spelling);

}  // namespace kindling::detail
