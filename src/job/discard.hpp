// Jobs that keep nothing but digests.

#pragma once

#include "job/share.hpp"

namespace kindling::detail {

/// Makes and digests the slabs of one rank, and writes nothing. It is collective.
WriteReport generate_only(const std::vector<hdf5::Item>& items, const Communicator& communicator,
                          const WriteOptions& options, RankAndSize place);

/// The digest of a tensor that has its values already. Collective.
std::uint64_t digest_given_values(const hdf5::Content& content, const Communicator& communicator);

}  // namespace kindling::detail
