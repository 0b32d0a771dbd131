// Jobs that keep nothing but digests.

#pragma once

#include "job/share.hpp"

namespace kindling::detail {

/// Makes and digests the share of `place`, and writes nothing. Collective.
WriteReport generate_only(const std::vector<hdf5::Item>& items, const Team& team,
                          const WriteOptions& options, Place place);

/// The digest of a tensor that has its values already. Collective.
std::uint64_t digest_given_values(const hdf5::Content& content, const Team& team);

}  // namespace kindling::detail
