// Creating a job's file on one rank, and opening it on all.

#pragma once

#include "hdf5/handle.hpp"
#include "job/geometry.hpp"

namespace kindling::detail {

/// Whether the file must come into being through MPI-IO, for its hints to apply.
bool is_created_by_mpi(const WriteOptions& options, const Team& team);

/// Gives the file all its metadata. For the first rank alone.
void create_partial_file(const std::string& path, const Contents& contents,
                         const Geometry& geometry, const WriteOptions& options, const Team& team);
/// Collective.
h5::Handle open_together(const std::string& path, const WriteOptions& options, const Team& team);
/// Records the digests. For the first rank alone.
void finish_partial_file(const std::string& path, const Contents& contents,
                         const std::vector<std::uint64_t>& digests);

}  // namespace kindling::detail
