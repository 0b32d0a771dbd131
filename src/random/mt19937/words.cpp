// Steps or jumps to a position in the sequence. A jump raises x to a power modulo MT19937's
// characteristic polynomial.

#include "random/mt19937/words.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <cstdint>
#include <list>
#include <vector>

#include "core/utility.hpp"

namespace kindling::detail {
namespace {

constexpr int mt_degree = 19937;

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

/// The exponents of x^distance modulo MT19937's characteristic polynomial, ascending.
/// Word k + distance is the XOR of the words k + e over them.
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

/// A window on the untempered sequence of one seed. It only moves forward.
class Cursor {
 public:
  explicit Cursor(std::uint32_t seed) : seed_(seed) {
    std::uint32_t* seeded = window_ + mt_padded_state - mt_state_words;
    seeded[0] = seed;
    for (std::uint32_t i = 1; i < mt_state_words; ++i) {
      seeded[i] = 1812433253 * (seeded[i - 1] ^ (seeded[i - 1] >> 30)) + i;
    }
    mt_extend(window_ + mt_padded_state, mt_padded_state);
    std::copy_n(window_ + mt_padded_state, mt_padded_state, window_);
  }

  bool can_reach(std::uint32_t seed, std::uint64_t position) const {
    return seed == seed_ && position >= start_;
  }
  bool is_far_from(std::uint64_t position) const { return position - start_ > least_jump; }
  std::uint64_t start() const { return start_; }

  /// `count` is a multiple of mt_batch.
  const std::uint32_t* read(std::uint64_t position, std::int64_t count) {
    // Jumping by whole multiples lets a job's equal hops share one polynomial.
    if (is_far_from(position)) jump((position - start_) / jump_unit * jump_unit);
    for (;;) {
      const std::int64_t missing = static_cast<std::int64_t>(position - start_) + count - filled_;
      if (missing <= 0) return window_ + (position - start_);
      if (filled_ == capacity) slide();
      const std::int64_t added =
          std::min(ceil_div(missing, mt_batch) * mt_batch, capacity - filled_);
      mt_extend(window_ + filled_, added);
      filled_ += added;
    }
  }

 private:
  /// Keeping more than one read lets a caller step back a little.
  static constexpr std::int64_t kept = mt_most_words + mt_padded_state;
  static constexpr std::int64_t capacity = kept + 8192;
  /// Up to here, stepping is faster than jumping.
  static constexpr std::uint64_t least_jump = 1 << 22;
  static constexpr std::uint64_t jump_unit = 1 << 16;

  void slide() {
    std::copy_n(window_ + capacity - kept, kept, window_);
    start_ += capacity - kept;
    filled_ = kept;
  }

  void jump(std::uint64_t distance) {
    thread_local std::uint64_t known_distance = 0;
    thread_local std::vector<std::uint16_t> exponents;
    if (distance != known_distance) exponents = mt_jump_exponents(distance);
    known_distance = distance;

    constexpr std::int64_t continued = ceil_div(mt_degree, mt_batch) * mt_batch;
    std::vector<std::uint32_t> sequence(window_, window_ + mt_padded_state);
    sequence.resize(mt_padded_state + continued);
    mt_extend(sequence.data() + mt_padded_state, continued);
    mt_combine(sequence.data(), exponents, window_);
    start_ += distance;
    filled_ = mt_padded_state;
  }

  alignas(64) std::uint32_t window_[capacity];
  std::uint32_t seed_;
  std::uint64_t start_ = 0;
  std::int64_t filled_ = mt_padded_state;
};

/// Several are kept, the last used first: generators alternate, and a call may look back for the
/// spare normal of an earlier one.
Cursor& nearest_cursor(std::uint32_t seed, std::uint64_t position) {
  constexpr std::size_t most_cursors = 4;
  thread_local std::list<Cursor> cursors;
  auto best = cursors.end();
  for (auto each = cursors.begin(); each != cursors.end(); ++each) {
    if (each->can_reach(seed, position) &&
        (best == cursors.end() || each->start() > best->start())) {
      best = each;
    }
  }
  if (best != cursors.end()) {
    cursors.splice(cursors.begin(), cursors, best);
  } else {
    if (cursors.size() == most_cursors) cursors.pop_back();
    cursors.emplace_front(seed);
  }
  return cursors.front();
}

}  // namespace

void mt_words(std::uint32_t seed, std::uint64_t position, std::int64_t count,
              std::uint32_t* words) {
  const std::int64_t whole = ceil_div(count, mt_batch) * mt_batch;
  mt_temper(nearest_cursor(seed, position).read(position, whole), whole, words);
}

}  // namespace kindling::detail
