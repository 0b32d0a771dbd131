// Digesting what a file really holds.

#pragma once

#include "hdf5/handle.hpp"
#include "job/journal.hpp"
#include "job/schedule.hpp"

namespace kindling::detail {

/// Of each entry's dataset, read by all ranks together. Collective.
std::vector<std::uint64_t> stored_digests(hid_t file, const Contents& contents, const Team& team);

/// Whether an uncompressed file holds the slabs that its journal recorded last, as an older copy of
/// it would not: those before each gap. Collective.
bool holds_latest_slabs(hid_t file, const Contents& contents, const Schedule& schedule,
                        Journal& journal, const Team& team);

/// Read at a time.
inline constexpr std::int64_t read_slab_bytes = 1 << 20;

}  // namespace kindling::detail
