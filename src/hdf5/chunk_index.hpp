// Making appended chunks part of their datasets.

#pragma once

#include "job/chunk_table.hpp"

namespace kindling::detail {

/// Appends an index for each dataset at `end`, and links it in. HDF5 has no call for this: it
/// indexes only what it writes itself, and would have one rank write every byte.
/// If this is cut short, the file still opens and it can be done again.
void index_chunks(const PosixFile& file, std::int64_t end, const Contents& contents,
                  const Geometry& geometry, const ChunkTable& table, bool sync);

}  // namespace kindling::detail
