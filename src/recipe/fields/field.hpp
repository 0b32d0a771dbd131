// A correlated field: a sum of parts, each its own white noise under a separable Gaussian kernel.

#pragma once

#include <array>
#include <kindling/recipe/arguments.hpp>
#include <vector>

#include "recipe/fields/axis_filter.hpp"

namespace kindling::detail {

/// A field of fewer than three dimensions has leading axes of one cell.
inline constexpr int field_axes = 3;

struct FieldAxis {
  /// The correlation length, in cells.
  double length = 0;
  /// The size, if it is periodic.
  std::int64_t period = 0;
};

struct FieldPart {
  /// Its deviation.
  double amplitude;
  AxisFilter axes[field_axes];
};

/// From cells of variance 1 to values.
struct FieldScaling {
  double mean = 0;
  double deviation = 1;
  bool lognormal = false;

  template <class Real>
  KINDLING_HOST_DEVICE Real shifted(Real sum) const {
    return scalar::fused(sum, static_cast<Real>(deviation), static_cast<Real>(mean));
  }
};

struct Field {
  std::vector<FieldPart> parts;
  /// Above 1 where a periodic field meets its own images.
  double variance = 1;
  FieldScaling scaling{};
};

Field field_of(Covariance model, double nu, const std::array<FieldAxis, field_axes>& axes);

}  // namespace kindling::detail
