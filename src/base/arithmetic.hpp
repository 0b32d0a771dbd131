// Dividing counts.

#pragma once

#include <algorithm>
#include <cstdint>

namespace kindling::detail {

constexpr std::int64_t ceil_div(std::int64_t count, std::int64_t divisor) {
  return count / divisor + (count % divisor != 0 ? 1 : 0);
}

/// Where share `index` of `shares` nearly equal shares of `total` begins.
constexpr std::int64_t share_start(std::int64_t total, std::int64_t shares, std::int64_t index) {
  return total / shares * index + std::min(index, total % shares);
}

}  // namespace kindling::detail
