// Shapes and keys a Feistel network.

#include "random/transforms/feistel.hpp"

#include <bit>

#include "random/transforms/scalar.hpp"

namespace kindling::detail {

Feistel keyed_feistel(std::int64_t size, Key key) {
  Feistel network{static_cast<std::uint64_t>(size)};
  network.low_bits = static_cast<int>(std::bit_width(network.size - 1)) / 2;
  network.high_count = ((network.size - 1) >> network.low_bits) + 1;
  for (int round = 0; round < Feistel::rounds; ++round) {
    network.round_keys[round] = scalar::lane_state(key, round);
  }
  return network;
}

}  // namespace kindling::detail
