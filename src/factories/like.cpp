// PyTorch's rules for the dtype, layout and strides of a `_like` form.

#include "factories/like.hpp"

#include <kindling/factories/factories.hpp>

#include "base/fail.hpp"
#include "factories/catalog.hpp"
#include "tensor/strides.hpp"

namespace kindling::detail {

Plan make_plan_like(const Call& call, const Tensor& input, std::optional<DType> dtype,
                    std::optional<Layout> layout, std::optional<MemoryFormat> memory_format) {
  if (!input.defined()) fail(call.function, "expected a tensor, got an undefined one");
  const Layout wanted = layout.value_or(input.layout());
  // The changes of layout that PyTorch offers.
  const bool to_sparse_zeros = wanted != strided && call.function == "zeros_like";
  if (wanted != input.layout() && input.layout() != sparse_coo && !to_sparse_zeros) {
    fail(call.function, "cannot change the layout from ", input.layout(), " to ", wanted);
  }
  if (wanted == sparse_coo && memory_format) {
    fail(call.function, "memory_format needs layout strided, got ", wanted);
  }
  const bool preserve = memory_format.value_or(preserve_format) == preserve_format;
  Plan plan = make_plan(
      factory_named(call.function), {call.function, input.sizes(), call.arguments, call.from_file},
      dtype.value_or(input.dtype()), wanted, preserve ? std::nullopt : memory_format);
  if (preserve && wanted == strided && input.layout() == strided) {
    plan.follow(preserved_strides(input.sizes(), input.strides()));
  }
  return plan;
}

}  // namespace kindling::detail

kindling::Tensor kindling::Tensor::new_zeros(const Shape& size) const {
  return new_zeros(size, {});
}

kindling::Tensor kindling::Tensor::new_zeros(const Shape& size,
                                             const TensorOptions& options) const {
  return detail::on_behalf_of("new_zeros", [&] {
    return zeros(size, {.dtype = options.dtype.value_or(dtype()),
                        .layout = layout(),
                        .device = options.device.value_or(device()),
                        .requires_grad = options.requires_grad,
                        .pin_memory = options.pin_memory});
  });
}
