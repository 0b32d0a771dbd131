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
struct TensorInfo {
  Shape sizes;
  DType dtype = float32;
  /// These strides leave no gaps.
  Shape strides;
  /// False if the memory to be filled is not row-major, or has gaps.
  bool contiguous = true;

  /// The number of real values. A complex element counts as two.
  std::int64_t reals() const;
  /// Takes its order from memory with these strides.
  void follow(const Shape& memory_strides);
};

void* address_in(const Memory& memory, const Shape& index);

/// Values that are already made, and that a source may need as an input.
struct ReadyInput {
  const TensorInfo* whole;
  Shape offset;
  Memory memory;
};

/// The box at `offset` in `whole` that has the memory's sizes. It lies inside the tensor, and is
/// not empty.
struct Destination {
  ExecSpace exec_space;
  const Memory& memory;
  const Shape& offset;
  const TensorInfo& whole;
  /// An input that is already made, if there is one. It covers the same box.
  const ReadyInput* input = nullptr;
  /// Whether the memory already holds zeros, which then need not be written again.
  bool is_zeroed = false;

  bool on_gpu() const { return exec_space.kind == ExecSpace::Kind::gpu; }
};

/// For values that only the host can make: calls `fill` with host memory, and copies the result to
/// the GPU if that is where it belongs.
void fill_on_host(const Destination& to, FunctionRef<void(const Destination&)> fill);

/// The order in which a whole tensor's elements are counted.
enum class Numbering : std::uint8_t { row_major, memory_order };

/// A destination as a loop nest over its elements' numbers in the whole tensor and their offsets.
struct BoxLoops {
  /// The two arrays of `nest` are the elements' numbers and their offsets in memory.
  static constexpr int in_numbers = 0;
  static constexpr int in_memory = 1;
  using Axis = LoopNest<2>::Axis;

  ExecSpace exec_space;
  std::byte* data;
  DType dtype;
  std::int64_t first;  ///< The number of the element at `data`.
  LoopNest<2> nest;

  /// Removes the axis along which the numbers are consecutive. If there is none, runs have one
  /// element.
  Axis take_run() {
    if (nest.axes[nest.rank - 1].stride[in_numbers] != 1) return {1, {1, 1}};
    return nest.take_last();
  }

  /// The axis that is closer together in memory than `run` is.
  std::optional<int> axis_faster_than(const Axis& run) const {
    const auto axis = nest.fastest_axis(in_memory);
    return axis && nest.axes[*axis].stride[in_memory] < run.stride[in_memory] ? axis : std::nullopt;
  }
};

/// How much an element's number grows along each dimension.
inline Shape number_strides(const TensorInfo& whole, Numbering numbering) {
  return numbering == Numbering::row_major ? row_major_strides(whole.sizes) : whole.strides;
}

inline BoxLoops loops_over(const Destination& to, Numbering numbering = Numbering::row_major) {
  const Shape steps = number_strides(to.whole, numbering);
  return {to.exec_space,
          static_cast<std::byte*>(to.memory.data),
          to.whole.dtype,
          dot(to.offset, steps),
          {to.memory.sizes, {&steps, &to.memory.strides}}};
}

}  // namespace kindling::detail
