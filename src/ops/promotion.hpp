// Bringing two operands to one dtype and device.

#pragma once

#include <kindling/ops/ops.hpp>
#include <string_view>

namespace kindling::detail {

/// Each holds the values of those before it.
enum class Category : std::uint8_t { boolean, integer, real, complex };
Category category(DType dtype);

/// The dtype in which kernels compute: int64, float32, float64 or complex128.
DType working_dtype_of(DType dtype);

/// Two operands as tensors on one device, and the dtype of their result.
struct Promoted {
  Tensor a;
  Tensor b;
  DType dtype;
};

/// With `real_result`, integers give the default dtype.
Promoted promote(std::string_view function, const Operand& a, const Operand& b,
                 bool real_result = false);

}  // namespace kindling::detail
