// A box of a tensor, the memory that its values go to, and the loop nest over both.

#pragma once

#include <cstddef>
#include <cstdint>
#include <kindling/backend/runtime.hpp>
#include <kindling/core/tensor.hpp>
#include <optional>

#include "core/utility.hpp"
#include "loops/loop_nest.hpp"

namespace kindling::detail {

/// A whole tensor's sizes and dtype, and the order that its elements have in memory.
struct Arrangement {
  Shape sizes;
  DType dtype = float32;
  /// Without gaps.
  Shape strides;
  /// False if the memory to be filled is not row-major, or has gaps.
  bool contiguous = true;

  /// A complex element counts as two.
  std::int64_t reals() const;
  /// Takes its order from memory with these strides.
  void follow(const Shape& memory_strides);
};

void* address_in(const Memory& memory, const Shape& index);

/// Values that are already made, and that a source may need as an input.
struct MadeInput {
  const Arrangement* whole;
  Shape offset;
  Memory memory;
};

/// The box at `offset` in `whole`, of the memory's sizes. It lies inside, and is not empty.
struct Destination {
  Executor executor;
  const Memory& memory;
  const Shape& offset;
  const Arrangement& whole;
  /// If there is one, it covers the same box.
  const MadeInput* input = nullptr;
  /// Whether the memory already holds zeros, which then need not be written again.
  bool is_zeroed = false;

  bool on_gpu() const { return executor.kind == Executor::Kind::gpu; }
};

/// For values that only the host can make: calls `fill` with host memory, and copies the result to
/// the GPU if that is where it belongs.
void fill_on_host(const Destination& to, FunctionRef<void(const Destination&)> fill);

/// The order in which a whole tensor's elements are counted.
enum class Numbering : std::uint8_t { row_major, memory_order };

/// A destination as a loop nest over its elements' numbers in the whole tensor and their offsets.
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
