// The vector kernel of xorshift64, chosen at run time.

#pragma once

#include <cstdint>

#include "backend/writing.hpp"
#include "random/distribution.hpp"
#include "random/key.hpp"

namespace kindling::detail {

/// Values [first, first + count) in the distribution's dtype, made on the calling thread, which
/// must be in StandardFloatMode.
void draw_run(const Distribution& distribution, Key key, std::int64_t first, std::int64_t count,
              void* out, Stores stores);

}  // namespace kindling::detail
