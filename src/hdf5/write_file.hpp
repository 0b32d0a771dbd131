// Writing a whole file, for any front end.

#pragma once

#include <string>
#include <vector>

#include "job/contents.hpp"
#include "job/options.hpp"

namespace kindling::detail {

struct WrittenFile {
  WriteReport report;
  /// The options that were in effect, which for a resumed job may be those that it began with.
  WriteOptions used;
  /// On the first rank: the file's name, if it was not accepted and so has left another in place.
  std::optional<std::string> set_aside{};
};

/// Says, on the first rank, whether a complete file with these digests may replace another.
using Acceptance = std::function<bool(const std::vector<std::uint64_t>& digests)>;

/// hdf5::write(path, ...), whose advice is in the terms of its caller. Collective.
WrittenFile write_file(const std::string& path, const std::vector<hdf5::Item>& items,
                       const Team& team, const WriteOptions& options, const Terms& terms,
                       const Acceptance& accepts = {});

/// Refuses a name that would hide that the file is HDF5, or that a job needs for itself.
void require_hdf5_name(const std::string& path, const WriteOptions& options);

}  // namespace kindling::detail
