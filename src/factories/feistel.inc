// The Feistel network behind large permutations, for scalar, device and vector code alike.
// Included where transforms.inc is.

/// 32 scrambled bits from a half of a Feistel block.
KINDLING_LANE_FUNCTION U64 feistel_round(U64 half, std::uint64_t key) {
  const U64 once = low_product(half ^ key, 0x85ebca6b);
  const U64 twice = low_product(once ^ (once >> 32) ^ (key >> 32), 0xc2b2ae35);
  return twice ^ (twice >> 32);
}

/// A bijection of [0, high_count << low_bits). Adding, unlike XOR, reaches odd permutations too.
KINDLING_LANE_FUNCTION U64 feistel(const Feistel& network, U64 index) {
  const std::uint64_t low_mask = (std::uint64_t{1} << network.low_bits) - 1;
  const U64 count = network.high_count;
  U64 high = index >> network.low_bits;
  U64 low = index & low_mask;
  for (int round = 0; round < Feistel::rounds; round += 2) {
    const U64 step = low_product(feistel_round(low, network.round_keys[round]), count) >> 32;
    const U64 excess = high + step - count;
    high = excess + (count & (U64(0) - (excess >> 63)));
    low = (low + feistel_round(high, network.round_keys[round + 1])) & low_mask;
  }
  return (high << network.low_bits) | low;
}
