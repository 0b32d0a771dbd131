// The inner loop of the digest.

#pragma once

#include <cstdint>

namespace kindling::detail {

/// The sum of units[i] * weights[i] modulo 2^64, for unsigned units of 1, 2 or 4 bytes.
/// `next_weights[i]` is weights[i + 1], which spares the loop a shuffle.
std::uint64_t weighted_sum(const void* units, std::int64_t unit_bytes, std::int64_t count,
                           const std::uint32_t* weights, const std::uint32_t* next_weights);

}  // namespace kindling::detail
