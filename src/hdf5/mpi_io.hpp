// Creating and opening a job's file through MPI-IO.

#pragma once

#include "distributed/communicator.hpp"
#include "hdf5/handle.hpp"
#include "job/options.hpp"

namespace kindling::detail {

/// Makes an empty file, and throws if one exists. Striping is fixed when a file is created, so
/// MPI-IO creates it if there are hints. Only the root rank calls it.
void create_empty_file(const std::string& path, const WriteOptions& options,
                       const Communicator& communicator);

/// Opens the file for writing on all ranks. It is collective.
h5::Handle open_together(const std::string& path, const WriteOptions& options,
                         const Communicator& communicator);

/// Closes a file from `open_together`. Its datasets must be closed, and its metadata unchanged.
void close_together(h5::Handle& file, const Communicator& communicator);

}  // namespace kindling::detail
