// The weights of the digest, for the host and the GPU alike.

#pragma once

#include <algorithm>

#include "random/transforms.hpp"

namespace kindling::detail {

/// Unit j has the odd weight digest_weight(j % digest_period) * digest_ratio^(j / digest_period).
inline constexpr std::int64_t digest_period = 1024;
inline constexpr std::uint64_t digest_ratio = scalar::golden;

KINDLING_HOST_DEVICE inline std::uint32_t digest_weight(std::uint64_t place) {
  return static_cast<std::uint32_t>(scalar::mix(place + 1) >> 32) | 1;
}

inline std::int64_t unit_bytes_of(DType dtype) {
  return std::min<std::int64_t>(element_size(dtype), 4);
}

}  // namespace kindling::detail
