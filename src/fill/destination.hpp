// A box of a tensor, and the memory that its values go to.

#pragma once

#include <kindling/backend/runtime.hpp>
#include <kindling/tensor/tensor.hpp>

#include "base/function_ref.hpp"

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

  bool on_gpu() const { return executor.kind == Executor::Kind::gpu; }
};

/// For values that only the host can make: calls `fill` with host memory, and copies the result to
/// the GPU if that is where it belongs.
void fill_on_host(const Destination& to, FunctionRef<void(const Destination&)> fill);

}  // namespace kindling::detail
