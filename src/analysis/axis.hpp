// An axis of a plot, with round ticks.

#pragma once

#include <string>

#include "analysis/statistics.hpp"
#include "analysis/svg.hpp"

namespace kindling::detail::svg {

/// From `start`, at the left or the bottom, to `end`, which may be less.
struct Axis {
  double start;
  double end;
  Scale scale = Scale::linear;
  bool has_whole_ticks = false;

  /// From 0 at the start to 1 at the end, and no further.
  double place(double value) const;
};

enum class Edge : std::uint8_t { left, right, bottom };

std::string ticks(const Axis& axis, const Frame& frame, Edge edge);

}  // namespace kindling::detail::svg
