// The steps that the root rank takes alone on a job's file.

#pragma once

#include "hdf5/handle.hpp"
#include "job/geometry.hpp"

namespace kindling::detail {

/// Gives an empty file all its metadata.
void lay_out_partial_file(const std::string& path, const Contents& contents,
                          const Geometry& geometry, const WriteOptions& options);
/// Opens the file for writing, without MPI-IO.
h5::Handle open_alone(const std::string& path);
/// Records the digests.
void finish_partial_file(const std::string& path, const Contents& contents,
                         const std::vector<std::uint64_t>& digests);

}  // namespace kindling::detail
