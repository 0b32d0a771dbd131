// Rounds a uniform's bounds and range to the dtype.

#include "random/philox/bounds.hpp"

#include <cmath>

#include "tensor/element.hpp"

namespace kindling::detail {
namespace {

/// The last float, from a 16-bit value outward, that rounds to it.
double edge_of(DType dtype, double value, Direction direction) {
  const auto gap = [&](Direction toward) {
    const double beyond = std::nextafter(value, toward == Direction::up ? INFINITY : -INFINITY);
    return round_toward(dtype, beyond, toward) - value;
  };
  const Direction opposite = direction == Direction::up ? Direction::down : Direction::up;
  // The largest value has no neighbour on one side.
  const auto middle =
      static_cast<float>(value + (gap(direction) != 0 ? gap(direction) : -gap(opposite)) / 2);
  return round_to(dtype, middle) == value ? middle
                                          : std::nextafter(middle, static_cast<float>(value));
}

}  // namespace

CardBounds card_bounds(const Distribution& distribution) {
  const DType dtype = distribution.dtype;
  if (element_size(dtype) > 2)
    return {distribution.shift, distribution.scale, distribution.high, distribution.high};
  const double low = round_to(dtype, distribution.shift);
  const double high = round_to(dtype, distribution.high);
  return {low, round_to(dtype, round_to(float32, high - low)),
          edge_of(dtype, high, Direction::down), edge_of(dtype, high, Direction::up)};
}

}  // namespace kindling::detail
