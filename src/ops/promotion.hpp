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

}  // namespace kindling::detail
