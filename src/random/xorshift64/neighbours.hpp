// A few neighbouring float64 normals, in the time that one takes.

#pragma once

#include <kindling/random/detail/draws.hpp>

namespace kindling::detail {

inline constexpr int most_neighbours = 4;

/// Elements from `first` on, of which those in its row of the tile are right. In StandardFloatMode.
void draw_neighbours(const Draws& draws, std::uint64_t first, double* values);

}  // namespace kindling::detail
