#pragma once

#include <cstdint>

#include "random/mt19937_kernels.hpp"

namespace kindling::detail {

inline constexpr int mt_most_words = 2048;

/// Outputs [position, position + count) of std::mt19937(seed), with `count` at most mt_most_words
/// and rounded up to a multiple of mt_batch. Each thread remembers where it last read, so reading
/// on is cheap, and anywhere else costs one jump.
void mt_words(std::uint32_t seed, std::uint64_t position, std::int64_t count, std::uint32_t* words);

}  // namespace kindling::detail
