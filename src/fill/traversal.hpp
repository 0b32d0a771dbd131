// A destination as a loop nest over its elements' numbers and addresses.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "fill/destination.hpp"
#include "fill/walk.hpp"

namespace kindling::detail {

/// The order in which a whole tensor's elements are counted.
enum class Numbering : std::uint8_t { row_major, memory_order };

struct Traversal {
  /// The two arrays of `walk`.
  static constexpr int in_numbers = 0;
  static constexpr int in_memory = 1;
  using Axis = Walk<2>::Axis;

  Executor executor;
  std::byte* data;
  DType dtype;
  std::int64_t first;  ///< The number of the element at `data`.
  Walk<2> walk;

  /// Removes the axis along which the numbers are consecutive. Without one, runs are one long.
  Axis take_run() {
    if (walk.axes[walk.rank - 1].stride[in_numbers] != 1) return {1, {1, 1}};
    return walk.take_last();
  }

  /// The axis that is closer together in memory than `run` is.
  std::optional<int> axis_faster_than(const Axis& run) const {
    const auto axis = walk.fastest_axis(in_memory);
    return axis && walk.axes[*axis].stride[in_memory] < run.stride[in_memory] ? axis : std::nullopt;
  }
};

/// How much an element's number grows along each dimension.
inline Shape number_strides(const Arrangement& whole, Numbering numbering) {
  return numbering == Numbering::row_major ? row_major_strides(whole.sizes) : whole.strides;
}

inline Traversal traverse(const Destination& to, Numbering numbering = Numbering::row_major) {
  const Shape steps = number_strides(to.whole, numbering);
  return {to.executor,
          static_cast<std::byte*>(to.memory.data),
          to.whole.dtype,
          dot(to.offset, steps),
          {to.memory.sizes, {&steps, &to.memory.strides}}};
}

}  // namespace kindling::detail
