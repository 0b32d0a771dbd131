// Finds the dtype and device of an operation, by PyTorch's rules.

#include "ops/operands.hpp"

#include <kindling/factories/factories.hpp>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"

namespace kindling::detail {
namespace {

/// Within a category, a tensor with dimensions outranks a scalar tensor, and that a number.
int rank_of(const Operand& operand) {
  if (operand.tensor() == nullptr) return 0;
  return operand.tensor()->dim() == 0 ? 1 : 2;
}

DType dtype_of_operand(const Operand& operand) {
  return operand.tensor() != nullptr ? operand.tensor()->dtype() : natural_dtype(operand.number());
}

DType result_dtype(const Operand& a, const Operand& b) {
  if (rank_of(a) == rank_of(b)) return promote_types(dtype_of_operand(a), dtype_of_operand(b));
  const DType major = dtype_of_operand(rank_of(a) > rank_of(b) ? a : b);
  const DType minor = dtype_of_operand(rank_of(a) > rank_of(b) ? b : a);
  if (category(minor) <= category(major)) return major;
  if (is_floating_point(major)) return major == float64 ? complex128 : complex64;
  return minor;
}

Device common_device(std::string_view function, const Operand& a, const Operand& b) {
  Device device;
  bool bound = false;
  for (const Tensor* tensor : {a.tensor(), b.tensor()}) {
    if (tensor == nullptr) continue;
    require_strided(function, *tensor);
    if (tensor->dim() == 0 && tensor->device().is_cpu()) continue;  // goes wherever it is needed
    if (bound && tensor->device() != device) {
      fail(function, "expected tensors on one device, got ", device, " and ", tensor->device());
    }
    device = tensor->device();
    bound = true;
  }
  return device;
}

}  // namespace

Category category(DType dtype) {
  if (is_complex(dtype)) return Category::complex;
  if (is_floating_point(dtype)) return Category::real;
  return dtype == bool_ ? Category::boolean : Category::integer;
}

DType working_dtype_of(DType dtype) {
  if (is_complex(dtype)) return complex128;
  if (!is_floating_point(dtype)) return int64;
  return dtype == float64 ? float64 : float32;
}

Promoted promote(std::string_view function, const Operand& a, const Operand& b, bool real_result) {
  const Device device = common_device(function, a, b);
  DType dtype = result_dtype(a, b);
  if (real_result && category(dtype) < Category::real) dtype = get_default_dtype();
  const auto as_tensor = [&](const Operand& operand) {
    if (const Tensor* tensor = operand.tensor())
      return tensor->device() == device ? *tensor : tensor->clone();
    const DType working = working_dtype_of(dtype);
    const RawElement element = cast_scalar(operand.number(), working);
    return full({}, load_scalar(working, &element), {.dtype = working, .device = Device()});
  };
  return {as_tensor(a), as_tensor(b), dtype, device};
}

}  // namespace kindling::detail
