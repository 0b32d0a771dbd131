// The Feistel network behind a large randperm, of which any element can be made alone.

#pragma once

#include "random/transforms.hpp"

namespace kindling::detail {

/// A keyed bijection of [0, size): a Feistel network on a value's high part and low bits.
struct Feistel {
  static constexpr int rounds = 8;

  std::uint64_t size = 0;
  int low_bits = 0;
  std::uint64_t high_count = 0;
  std::uint64_t round_keys[rounds] = {};
};

namespace scalar {

#define KINDLING_LANE_FUNCTION KINDLING_HOST_DEVICE inline __attribute__((always_inline))
#include "factories/feistel.inc"
#undef KINDLING_LANE_FUNCTION

/// Applies the network again until the value is inside, which keeps it a bijection.
KINDLING_HOST_DEVICE inline U64 walk_into_range(const Feistel& network, U64 value) {
  while (value >= network.size) value = feistel(network, value);
  return value;
}

}  // namespace scalar

/// The tuned kernel. It makes the elements [first, first + count) of the network's order.
void permute_run(const Feistel& network, std::int64_t first, std::int64_t count, std::int64_t* out);

}  // namespace kindling::detail
