// The Kokkos kernel of xorshift64, which a GPU runs.

#pragma once

#include "fill/traversal.hpp"
#include "random/distribution.hpp"
#include "random/key.hpp"

namespace kindling::detail {

void draw_portably(const Distribution& distribution, Key key, const Traversal& traversal);

}  // namespace kindling::detail
