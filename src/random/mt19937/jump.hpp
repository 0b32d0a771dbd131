// Jumping ahead in MT19937's sequence.

#pragma once

#include <cstdint>
#include <vector>

namespace kindling::detail {

inline constexpr int mt_degree = 19937;

/// The exponents of x^distance modulo MT19937's characteristic polynomial, ascending.
/// Word k + distance is the XOR of the words k + e over them.
std::vector<std::uint16_t> mt_jump_exponents(std::uint64_t distance);

}  // namespace kindling::detail
