// Steps or jumps to a position, from where the thread last read.

#include "random/mt19937/words.hpp"

#include <algorithm>
#include <list>
#include <vector>

#include "base/arithmetic.hpp"
#include "random/mt19937/jump.hpp"

namespace kindling::detail {
namespace {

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
    // Whole multiples let a job's equal hops share one polynomial.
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
