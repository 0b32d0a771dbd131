// The two plots of a dataset, as elements of SVG.

#pragma once

#include "analysis/inspection.hpp"
#include "analysis/svg.hpp"

namespace kindling::detail::svg {

/// Labels stand outside the frame. `counts` is the scale of the heights.
std::string histogram(const Statistics& numbers, const std::vector<double>& expected,
                      const Frame& frame, Scale counts);

/// As large as fits in `room` in proportion, with the scale of colours to its right.
std::string heat_map(const HeatMap& map, DType dtype, const Frame& room, Scale colours);

}  // namespace kindling::detail::svg
