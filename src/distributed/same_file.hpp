// Checks that a path names the same file on all ranks, which it does not on node-local disks.

#pragma once

#include <string>

#include "distributed/communicator.hpp"

namespace kindling::detail {

/// For writers: throws unless what the first rank writes to the file reaches all. Collective.
/// The eight bytes at `offset` must be zeros, which are used and then restored.
void require_shared_file(const std::string& path, std::int64_t offset,
                         const Communicator& communicator);

/// For readers: throws unless all ranks see one file, or exact copies of it. Collective.
void require_equal_files(const std::string& path, const Communicator& communicator);

/// Has each node write the file's pages to the disk and drop them from its cache. Collective.
void drop_from_caches(const std::string& path, const Communicator& communicator);

}  // namespace kindling::detail
