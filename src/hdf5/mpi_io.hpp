// Creating and opening a job's file through MPI-IO.

#pragma once

#include "distributed/communicator.hpp"
#include "hdf5/handle.hpp"
#include "job/options.hpp"

namespace kindling::detail {

/// Makes an empty file, and throws if there is one. Striping is fixed when a file comes into being,
/// and survives truncation, so with hints MPI-IO makes it. For the first rank alone.
void create_empty_file(const std::string& path, const WriteOptions& options, const Team& team);

/// For writing. Collective.
h5::Handle open_together(const std::string& path, const WriteOptions& options, const Team& team);

/// For a file from `open_together` whose datasets are closed, and whose metadata is as it was.
void close_together(h5::Handle& file, const Team& team);

}  // namespace kindling::detail
