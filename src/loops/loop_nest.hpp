// Loop nests over strided arrays, and the way from a position in one to its offsets.

#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <kindling/core/float16.hpp>
#include <kindling/core/shape.hpp>
#include <optional>

#include "core/shape.hpp"
#include "core/utility.hpp"

namespace kindling::detail {

/// A loop nest over N strided arrays of one shape, with as few dimensions as they allow.
template <int N>
struct LoopNest {
  struct Axis {
    std::int64_t size;
    std::int64_t stride[N];
  };

  int rank = 0;
  Axis axes[max_rank] = {};

  LoopNest() = default;

  /// Follows the memory order of the first array, and always has at least one axis.
  LoopNest(const Shape& sizes, const std::array<const Shape*, N>& strides) {
    for (const std::int64_t d : memory_order(*strides[0])) {
      if (sizes[d] == 1) continue;
      Axis axis{sizes[d], {}};
      bool continues = rank > 0;
      for (int a = 0; a < N; ++a) {
        axis.stride[a] = (*strides[a])[d];
        continues = continues && axes[rank - 1].stride[a] == axis.stride[a] * axis.size;
      }
      if (continues) axis.size *= axes[--rank].size;
      axes[rank++] = axis;
    }
    if (rank > 0) return;
    axes[rank++].size = 1;
    for (std::int64_t& stride : axes[0].stride) stride = 1;
  }

  /// Removes an axis, which the caller will loop over. Without one, it gives an axis of size 1.
  Axis take(std::optional<int> axis) {
    if (!axis) return {1, {}};
    const Axis taken = axes[*axis];
    std::copy(axes + *axis + 1, axes + rank--, axes + *axis);
    return taken;
  }

  std::optional<int> last_axis() const { return rank > 0 ? std::optional(rank - 1) : std::nullopt; }
  Axis take_last() { return take(last_axis()); }

  /// The axis along which an array's stride is smallest.
  std::optional<int> fastest_axis(int array) const {
    std::optional<int> fastest = last_axis();
    for (int d = 0; d < rank; ++d) {
      if (axes[d].stride[array] < axes[*fastest].stride[array]) fastest = d;
    }
    return fastest;
  }

  std::int64_t count() const {
    std::int64_t total = 1;
    for (int d = 0; d < rank; ++d) total *= axes[d].size;
    return total;
  }

  /// The number of an array's elements from its first to its last, gaps included.
  std::int64_t span(int array) const {
    std::int64_t last = 0;
    for (int d = 0; d < rank; ++d) last += (axes[d].size - 1) * axes[d].stride[array];
    return last + 1;
  }
};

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

/// Turns the number of an item into its offsets in N arrays, on any device and without dividing.
template <int N, int MostAxes = max_rank>
class Indexer {
 public:
  struct Offsets {
    std::int64_t of[N];
  };

  Indexer() = default;
  explicit Indexer(const LoopNest<N>& nest) { add_axes(nest); }

  /// Adds all of the nest's axes. They do not move the arrays beyond its own.
  template <int M>
  void add_axes(const LoopNest<M>& nest) {
    for (int d = nest.rank - 1; d >= 0; --d) {
      std::array<std::int64_t, N> strides{};
      std::copy_n(nest.axes[d].stride, M, strides.begin());
      add_axis(nest.axes[d].size, strides);
    }
  }

  /// The new axis varies more slowly than those before it.
  void add_axis(std::int64_t size, const std::array<std::int64_t, N>& strides) {
    if (size == 1) return;
    // A position is the sum of quotient * step over the axes, since the remainder that is an axis'
    // index is a difference of two quotients.
    Axis& axis = axes_[rank_];
    if (rank_++ > 0) axis.divisor = Divisor(previous_size_);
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
