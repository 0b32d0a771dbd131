// Loops over strided arrays.

#pragma once

#include <array>
#include <cstdint>
#include <kindling/tensor/float16.hpp>
#include <kindling/tensor/shape.hpp>
#include <optional>

#include "tensor/strides.hpp"

namespace kindling::detail {

/// A loop nest over N strided arrays of one shape, with as few dimensions as they allow.
/// It is plain data, so that a kernel can capture it.
template <int N>
struct Walk {
  struct Axis {
    std::int64_t size;
    std::int64_t stride[N];
  };
  struct Offsets {
    std::int64_t of[N];
  };

  int rank = 0;
  Axis axes[max_rank] = {};

  Walk() = default;

  /// Follows the memory order of the first array, and always has at least one axis.
  Walk(const Shape& sizes, const std::array<const Shape*, N>& strides) {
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

  /// Removes an axis, to be walked by the caller. Given none, it makes up one of size 1.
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

  KINDLING_HOST_DEVICE Offsets offsets(std::int64_t position) const {
    Offsets result{};
    for (int d = rank - 1; d >= 0; --d) {
      const std::int64_t outer = d == 0 ? 0 : position / axes[d].size;
      const std::int64_t index = position - outer * axes[d].size;
      for (int a = 0; a < N; ++a) result.of[a] += index * axes[d].stride[a];
      position = outer;
    }
    return result;
  }
};

}  // namespace kindling::detail
