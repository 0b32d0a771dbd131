#pragma once

#include "random/destination.hpp"
#include "random/draw.hpp"
#include "random/stream.hpp"

namespace kindling::detail {

/// The Kokkos kernel for xorshift64 and the stock pools, on any execution space.
void draw_portably(const Draw& draw, const Stream& stream, Destination destination);

/// A key made of a pool's next words.
Key key_from_supply(const WordSupply& supply);

}  // namespace kindling::detail
