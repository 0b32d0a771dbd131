// Raises x to a power, modulo the characteristic polynomial.

#include "random/mt19937/jump.hpp"

#include <array>
#include <bit>
#include <bitset>

namespace kindling::detail {
namespace {

constexpr int limbs = mt_degree / 64 + 1;
/// A polynomial over GF(2), with room for a square.
using Polynomial = std::array<std::uint64_t, 2 * limbs + 2>;

/// The exponents below the leading one. By Matsumoto and Nishimura (1998) the polynomial is
/// Horner's rule over the twist constant's bits, with a factor x^623 + x^396 for each of the 31
/// bits that come from the next word, and x^624 + x^397 for the last.
std::vector<int> characteristic_exponents() {
  constexpr std::uint32_t twist = 0x9908b0df;
  std::bitset<mt_degree + 1> terms = 1;
  for (int bit = 0; bit < 32; ++bit) {
    const int extra = bit == 31 ? 1 : 0;
    terms = (terms << (623 + extra)) ^ (terms << (396 + extra));
    terms[0] = (twist >> bit & 1) != 0;
  }
  std::vector<int> exponents;
  for (int e = 0; e < mt_degree; ++e) {
    if (terms[e]) exponents.push_back(e);
  }
  return exponents;
}

std::uint64_t spread_bits(std::uint64_t half) {
  half = (half | half << 16) & 0x0000ffff0000ffff;
  half = (half | half << 8) & 0x00ff00ff00ff00ff;
  half = (half | half << 4) & 0x0f0f0f0f0f0f0f0f;
  half = (half | half << 2) & 0x3333333333333333;
  return (half | half << 1) & 0x5555555555555555;
}

void reduce(Polynomial& polynomial) {
  static const std::vector<int> exponents = characteristic_exponents();
  // The second term is 623 below the first, so this many limbs never fold onto themselves.
  constexpr int group = 8;
  constexpr int leading_bit = mt_degree % 64;
  for (int start = (limbs - 1) / group * group; start >= 0; start -= group) {
    std::uint64_t* top = &polynomial[limbs - 1 + start];
    std::uint64_t excess[group + 2] = {};
    for (int i = 0; i < group; ++i)
      excess[i + 1] = top[i] >> leading_bit | top[i + 1] << (64 - leading_bit);
    top[0] &= (std::uint64_t{1} << leading_bit) - 1;
    std::fill_n(top + 1, group, 0);
    for (const int exponent : exponents) {
      std::uint64_t* low = &polynomial[start + exponent / 64];
      const int shift = exponent % 64;
      for (int i = 0; i <= group; ++i)
        low[i] ^= excess[i + 1] << shift | excess[i] >> 1 >> (63 - shift);
    }
  }
}

}  // namespace

std::vector<std::uint16_t> mt_jump_exponents(std::uint64_t distance) {
  Polynomial power{1};
  for (int bit = static_cast<int>(std::bit_width(distance)) - 1; bit >= 0; --bit) {
    // A square has only even exponents, so multiplying it by x is a shift within each limb.
    const int times_x = static_cast<int>(distance >> bit & 1);
    for (std::size_t i = limbs; i-- > 0;) {
      const std::uint64_t limb = power[i];
      power[2 * i + 1] = spread_bits(limb >> 32) << times_x;
      power[2 * i] = spread_bits(limb & 0xffffffff) << times_x;
    }
    if (distance >> bit >= mt_degree) reduce(power);
  }
  std::vector<std::uint16_t> exponents;
  for (std::uint16_t e = 0; e < mt_degree; ++e) {
    if ((power[e / 64] >> (e % 64) & 1) != 0) exponents.push_back(e);
  }
  return exponents;
}

}  // namespace kindling::detail
