// What the files of operations share: preparing their operands, and a few kernels.

#pragma once

#include <kindling/core/tensor.hpp>
#include <kindling/ops/ops.hpp>
#include <string_view>

namespace kindling::detail {

/// Each category can hold the values of those before it.
enum class Category : std::uint8_t { boolean, integer, real, complex };
Category category(DType dtype);

/// The dtype in which kernels compute: int64, float32, float64 or complex128.
DType working_dtype_of(DType dtype);

/// Two operands as tensors, and the dtype and device of their result. A scalar of the host stays
/// there, to be a kernel's argument.
struct Promoted {
  Tensor a;
  Tensor b;
  DType dtype;
  Device device;
};

/// With `real_result`, integers give the default dtype.
Promoted promote(std::string_view function, const Operand& a, const Operand& b,
                 bool real_result = false);

// For the operations that change a tensor. It is in pointwise.cpp.
enum class Update : std::uint8_t { add, sub, mul, div };

/// Writes the result into x, which is the first operand and has the result's dtype. Checks and
/// records nothing.
void update_directly(Update update, const Tensor& x, const Promoted& operands);

/// In elementary.cpp: the function of `count` floats, on the host. `out` must not overlap `x`.
enum class Elementary : std::uint8_t { exp, log, tanh };
void apply_to_floats(Elementary function, float* out, const float* x, std::int64_t count);

/// Which dimensions a reduction removes.
struct Reduction {
  std::uint64_t dims = 0;  ///< A bit for each.
  Shape with_ones;
  Shape result_sizes;
  std::int64_t count = 1;  ///< Of the elements behind each result.
};

Reduction reduction_of(std::string_view function, const Tensor& x, const ReduceOptions& options);

}  // namespace kindling::detail
