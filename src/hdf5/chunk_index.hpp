// Making chunks that Kindling places itself part of their datasets.

#pragma once

#include "job/chunk_table.hpp"

namespace kindling::detail {

/// Appends an index for each dataset at `end`, and links it in. HDF5 has no call for this: it
/// indexes only what it writes itself, and would have one rank write every byte.
/// If this is cut short, the file still opens and it can be done again.
void index_chunks(const PosixFile& file, std::int64_t end, const Contents& contents,
                  const Geometry& geometry, const ChunkTable& table, bool sync);

/// Gives each dataset's uncompressed chunks their space, one after another, and indexes them. HDF5
/// would put its index between them, and a rank could then not work out their addresses.
void allocate_chunks(const PosixFile& file, const Contents& contents, const Geometry& geometry);

}  // namespace kindling::detail
