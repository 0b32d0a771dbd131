// How far two floats are from each other.

#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

/// In units of the last place. Two NaNs are equal, and another sign or infinity is very far.
inline std::int64_t units_apart(float got, float want) {
  if (std::isnan(got) && std::isnan(want)) return 0;
  if (std::isfinite(got) != std::isfinite(want)) return INT32_MAX;
  return std::abs(std::int64_t{std::bit_cast<std::uint32_t>(got)} -
                  std::bit_cast<std::uint32_t>(want));
}
