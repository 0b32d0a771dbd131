// From a GPU thread's number to its offsets, without dividing.

#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "base/unrolling.hpp"
#include "fill/walk.hpp"

namespace kindling::detail {

/// Divides numbers below 2^63 by a multiplication (Granlund and Montgomery, 1994).
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(std::uint64_t divisor) : shift_(static_cast<int>(std::bit_width(divisor - 1))) {
    factor_ = static_cast<std::uint64_t>((Wide{1} << (63 + shift_)) / divisor) + 1;
  }

  KINDLING_HOST_DEVICE std::uint64_t quotient(std::uint64_t number) const {
    return static_cast<std::uint64_t>(Wide{2 * number} * factor_ >> 64) >> shift_;
  }

 private:
  using Wide = __uint128_t;

  int shift_ = 0;
  std::uint64_t factor_ = 0;
};

/// A loop nest over N arrays, whose positions are numbered with the first axis fastest.
template <int N, int MostAxes = max_rank>
class Indexer {
 public:
  using Offsets = typename Walk<N>::Offsets;

  Indexer() = default;
  explicit Indexer(const Walk<N>& walk) {
    for (int d = walk.rank - 1; d >= 0; --d)
      add_axis(walk.axes[d].size, std::to_array(walk.axes[d].stride));
  }

  /// Slower than those before it.
  void add_axis(std::int64_t size, const std::array<std::int64_t, N>& strides) {
    if (size == 1) return;
    // A position is the sum of quotient * step over the axes, since the remainder that is an axis'
    // index is a difference of two quotients.
    Axis& axis = axes_[rank_++];
    axis.divisor = Divisor(previous_size_);
    for (int a = 0; a < N; ++a) {
      axis.step[a] = static_cast<std::uint64_t>(strides[a]) - previous_span_[a];
      previous_span_[a] = static_cast<std::uint64_t>(strides[a]) * size;
    }
    previous_size_ = size;
    count_ *= size;
  }

  std::int64_t count() const { return count_; }

  KINDLING_HOST_DEVICE Offsets offsets(std::int64_t position) const {
    auto quotient = static_cast<std::uint64_t>(position);
    std::uint64_t sums[N];
    for (int a = 0; a < N; ++a) sums[a] = quotient * axes_[0].step[a];
    KINDLING_NOT_UNROLLED
    for (int d = 1; d < rank_; ++d) {
      quotient = axes_[d].divisor.quotient(quotient);
      for (int a = 0; a < N; ++a) sums[a] += quotient * axes_[d].step[a];
    }
    Offsets result;
    for (int a = 0; a < N; ++a) result.of[a] = static_cast<std::int64_t>(sums[a]);
    return result;
  }

 private:
  struct Axis {
    Divisor divisor;
    std::uint64_t step[N];
  };

  int rank_ = 0;
  Axis axes_[MostAxes] = {};
  std::int64_t count_ = 1;
  std::int64_t previous_size_ = 1;
  std::uint64_t previous_span_[N] = {};
};

}  // namespace kindling::detail
