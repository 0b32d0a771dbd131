// The last step of a run of host values, on any engine: truncation or an exponential, and the
// tensor's dtype.

#pragma once

#include <cstdint>

#include "random/distribution.hpp"
#include "random/key.hpp"

namespace kindling::detail {

/// Writes floats (doubles, for float64) in the distribution's dtype, finishing them if it says so.
/// `values` is overwritten, and may be `out`.
void finish_reals(const Distribution& distribution, Key key, std::int64_t first, std::int64_t count,
                  void* values, void* out);

}  // namespace kindling::detail
