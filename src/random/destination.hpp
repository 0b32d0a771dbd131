#pragma once

#include <cstddef>
#include <cstdint>
#include <kindling/core/dtype.hpp>
#include <kindling/core/runtime.hpp>

#include "core/walk.hpp"

namespace kindling::detail {

/// Where a box's values go, and which elements of the stream they are.
struct Destination {
  /// The two arrays of `walk`.
  static constexpr int in_stream = 0;
  static constexpr int in_memory = 1;
  using Axis = Walk<2>::Axis;

  Executor executor;
  std::byte* data;
  DType dtype;
  std::int64_t first;  ///< The stream's index for the element at `data`.
  Walk<2> walk;

  /// Removes the axis along which the stream is consecutive. Without one, runs are one long.
  Axis take_run() {
    if (walk.axes[walk.rank - 1].stride[in_stream] != 1) return {1, {1, 1}};
    return walk.take_last();
  }

  /// The axis that is closer together in memory than `run` is, or -1.
  int axis_faster_than(const Axis& run) const {
    const int axis = walk.fastest_axis(in_memory);
    return axis >= 0 && walk.axes[axis].stride[in_memory] < run.stride[in_memory] ? axis : -1;
  }
};

}  // namespace kindling::detail
