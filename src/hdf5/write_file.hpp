// Writing a whole file, for any front end.

#pragma once

#include <string>
#include <vector>

#include "hdf5/mpi_io.hpp"
#include "job/contents.hpp"
#include "job/options.hpp"

namespace kindling::detail {

struct WrittenFile {
  WriteReport report;
  /// The options that were in effect, which for a resumed job may be those that it began with.
  WriteOptions used;
  /// The new file's name, if it was not accepted and so did not replace the old one. Only the root
  /// rank has it.
  std::optional<std::string> set_aside{};
  /// It is set if MPI-IO wrote the file, or the root rank's part.
  std::optional<MpiIoSettings> mpi_io{};
};

/// Says, on the first rank, whether a complete file with these digests may replace another.
using Acceptance = std::function<bool(const std::vector<std::uint64_t>& digests)>;

/// Does what hdf5::write does, and spells the options in its messages as the caller does. It is
/// collective.
WrittenFile write_file(const std::string& path, const std::vector<hdf5::Item>& items,
                       const Communicator& communicator, const WriteOptions& options,
                       const OptionSpellings& spellings, const Acceptance& accepts = {});

/// Removes a finished output, with its parts if it has any.
void remove_file_and_parts(const std::string& path);

/// Refuses a name that would hide that the file is HDF5, or that is one of a job's own temporary
/// files.
void require_hdf5_name(const std::string& path, const WriteOptions& options);

}  // namespace kindling::detail
