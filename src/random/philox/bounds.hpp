// A uniform's bounds, as PyTorch's CUDA kernel rounds them.

#pragma once

#include "random/distribution.hpp"

namespace kindling::detail {

struct CardBounds {
  double low;
  double range;
  /// The values, before they are rounded to the dtype, that would become the upper bound.
  double least_high;
  double greatest_high;
};

CardBounds card_bounds(const Distribution& distribution);

}  // namespace kindling::detail
