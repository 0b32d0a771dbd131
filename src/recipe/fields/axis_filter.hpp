// How one part of a field takes its noise to the cells of one axis. docs/fields.md specifies it.

#pragma once

#include "random/transforms/exact_math.hpp"

namespace kindling::detail {

/// Cell x is a weighted sum of `taps` lattice points, from first(x) on.
struct AxisFilter {
  static constexpr int most_taps = 16;

  int taps = 1;
  int before = 0;
  /// Cells from one lattice point to the next.
  double pitch = 1;
  /// The square of that in kernel widths, or 0 if all cells have the weights of `shape`.
  double bend = 0;
  double shape[most_taps] = {1};
  /// The lattice points after which the noise repeats, or 0.
  std::int64_t period = 0;

  KINDLING_HOST_DEVICE std::int64_t first(std::int64_t cell) const {
    return static_cast<std::int64_t>(static_cast<double>(cell) / pitch) - before;
  }

  /// The lattice points that a range of cells takes.
  KINDLING_HOST_DEVICE std::int64_t points(std::int64_t cell, std::int64_t count) const {
    return first(cell + count - 1) - first(cell) + taps;
  }

  KINDLING_HOST_DEVICE std::int64_t wrapped(std::int64_t point) const {
    if (period == 0) return point;
    return point % period + (point % period < 0 ? period : 0);
  }

  /// Times `factor`, and `stride` apart. `count` is `taps`, as a constant if the caller has one.
  template <class Real, class Count>
  KINDLING_HOST_DEVICE __attribute__((always_inline)) void weights(double cell, double factor,
                                                                   Count count, Real* to,
                                                                   std::int64_t stride) const {
    const double place = cell / pitch;
    const double ratio = scalar::exact_exp(bend * (place - __builtin_floor(place)));
    double squares = 0;
    double power = 1;
    for (int k = 0; k < count; ++k, power *= ratio)
      squares = scalar::fused(shape[k] * power, shape[k] * power, squares);
    const double scale = factor / (bend == 0 ? 1 : scalar::root(squares));
    power = 1;
    for (int k = 0; k < count; ++k, power *= ratio)
      to[k * stride] = static_cast<Real>(shape[k] * power * scale);
  }
};

/// Below this width, in cells, a kernel leaves its noise white.
inline constexpr double narrowest_kernel = 0.2;

/// For a Gaussian kernel of that width in cells. `period` is the axis' size, or 0.
AxisFilter axis_filter(double width, std::int64_t period);

}  // namespace kindling::detail
