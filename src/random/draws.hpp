// A call as an application's kernel sees it.

#pragma once

#include <kindling/random/detail/draws.hpp>

#include "random/distribution.hpp"

namespace kindling::detail {

/// Leaves out any finishing.
Draws draws_from(const Distribution& distribution, Key key);

}  // namespace kindling::detail
