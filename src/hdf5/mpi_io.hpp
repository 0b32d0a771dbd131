// Creating and opening a job's file through MPI-IO.

#pragma once

#include "distributed/communicator.hpp"
#include "hdf5/handle.hpp"
#include "job/options.hpp"

namespace kindling::detail {

using Hints = std::map<std::string, std::string>;

/// What MPI-IO says of a file that it has open.
struct MpiIoSettings {
  /// "romio", or "ompio" with its component for collective calls. It is empty if unknown.
  std::string implementation{};
  Hints hints{};
  /// The hints that were given, and that it does not know.
  std::vector<std::string> unused_hints{};
};

/// Makes an empty file, and throws if one exists. Striping is fixed when a file is created, so
/// MPI-IO creates it if there are hints. Only the root rank calls it.
std::optional<MpiIoSettings> create_empty_file(const std::string& path, const WriteOptions& options,
                                               const Communicator& communicator);

/// Opens the file on all ranks, with H5Fopen's flags. It is collective.
h5::Handle open_together(const std::string& path, unsigned flags, const Hints& hints,
                         const Communicator& communicator);

/// They hang when a write fails, so they are off unless the process has said that it would then
/// end.
void allow_romio_aggregators();

/// The value of one of Open MPI's parameters. It needs MPI's tool interface to have been started.
std::optional<std::string> open_mpi_parameter(const char* name);

/// For a file from `open_together`.
MpiIoSettings settings_of(hid_t file, const Hints& given);

/// Closes a file from `open_together`. Its datasets must be closed, and its metadata unchanged.
void close_together(h5::Handle& file, const Communicator& communicator);

}  // namespace kindling::detail
