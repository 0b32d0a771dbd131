// The keys and shape of a Feistel network, as plain data for a kernel.

#pragma once

#include <cstdint>

#include "random/key.hpp"

namespace kindling::detail {

/// A keyed bijection of [0, size): a Feistel network on a value's high part and low bits.
struct Feistel {
  static constexpr int rounds = 8;

  std::uint64_t size = 0;
  int low_bits = 0;
  std::uint64_t high_count = 0;
  std::uint64_t round_keys[rounds] = {};
};

Feistel keyed_feistel(std::int64_t size, Key key);

}  // namespace kindling::detail
