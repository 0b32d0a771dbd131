// The steps that the root rank takes alone on a job's file.

#pragma once

#include "hdf5/format.hpp"
#include "hdf5/handle.hpp"
#include "job/geometry.hpp"

namespace kindling::detail {

/// What tells the files of a job with several apart from others.
struct PartMarks {
  /// Of the output: what the names of its parts start with, and where its tensors lie in them.
  std::string prefix{};
  Mappings mappings{};
  /// Of a part: its own name.
  std::string part{};
};

/// Gives an empty file all its metadata.
void lay_out_partial_file(const std::string& path, const Contents& contents,
                          const Geometry& geometry, const WriteOptions& options,
                          const PartMarks& marks);
/// For each entry, where its values or its first chunk start in an uncompressed file.
std::vector<std::int64_t> addresses_in(const std::string& path, const Contents& contents,
                                       const Geometry& geometry);
/// Opens the file for writing, without MPI-IO.
h5::Handle open_alone(const std::string& path);
/// Records the digests.
void finish_partial_file(const std::string& path, const Contents& contents,
                         const std::vector<std::uint64_t>& digests);

}  // namespace kindling::detail
