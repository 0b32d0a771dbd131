// Tensors whose values or strides the caller gives, and so have no recipe.

#include <cstring>
#include <kindling/autograd/grad_mode.hpp>
#include <kindling/factories/factories.hpp>

#include "core/copy.hpp"
#include "core/fail.hpp"
#include "core/strides.hpp"
#include "core/tensor_impl.hpp"
#include "factories/element_kernels.hpp"
#include "factories/rules.hpp"

namespace kindling {

using detail::fail;

NestedValues::NestedValues(std::initializer_list<NestedValues> rows) : sizes_{rows.size()} {
  if (rows.size() == 0) return;
  for (const std::int64_t size : rows.begin()->sizes_) sizes_.push_back(size);
  for (const NestedValues& row : rows) {
    if (row.sizes_ != rows.begin()->sizes_) {
      fail("tensor", "expected rows of size ", rows.begin()->sizes_, ", got one of ", row.sizes_);
    }
    values_.insert(values_.end(), row.values_.begin(), row.values_.end());
  }
}

Tensor tensor(const NestedValues& values, const TensorOptions& options) {
  DType natural = values.values().empty() ? get_default_dtype() : bool_;
  for (const Scalar& value : values.values())
    natural = std::max(natural, detail::natural_dtype(value));
  const DType dtype = options.dtype.value_or(natural);
  const auto width = static_cast<std::size_t>(element_size(dtype));
  std::vector<std::byte> elements(values.values().size() * width);
  for (std::size_t i = 0; i < values.values().size(); ++i) {
    const detail::RawElement element = detail::checked_cast("tensor", values.values()[i], dtype);
    std::memcpy(&elements[i * width], &element, width);
  }
  return detail::from_elements(elements.data(), values.values().size(), dtype, values.sizes(),
                               options);
}

Tensor detail::from_elements(const void* elements, std::size_t count, DType dtype,
                             const Shape& size, const TensorOptions& options) {
  if (static_cast<std::size_t>(checked_numel("from_values", size)) != count) {
    fail("from_values", "size ", size, " needs ", product(size), " values, got ", count);
  }
  const Tensor given =
      borrow({const_cast<void*>(elements), dtype, size, row_major_strides(size)}, {}, nullptr);
  TensorOptions completed = options;
  completed.dtype = options.dtype.value_or(dtype);
  Tensor result = empty_strided(size, given.strides(), completed);
  copy_elements(result, given);
  return result;
}

Tensor empty_strided(const Shape& size, const Shape& stride, const TensorOptions& options) {
  const DType dtype = options.dtype.value_or(get_default_dtype());
  detail::checked_bytes("empty_strided", size, dtype);
  bool valid = size.size() == stride.size();
  std::int64_t last_byte = element_size(dtype);
  for (std::size_t d = 0; valid && d < size.size(); ++d) {
    std::int64_t reach = 0;
    valid = stride[d] >= 0 &&
            !__builtin_mul_overflow(std::max<std::int64_t>(size[d] - 1, 0) * element_size(dtype),
                                    stride[d], &reach) &&
            !__builtin_add_overflow(last_byte, reach, &last_byte);
  }
  if (!valid) {
    fail("empty_strided", "expected a stride for each of ", size,
         " that is not negative and does not overflow, got ", stride);
  }
  if (options.requires_grad) detail::require_differentiable("empty_strided", dtype);
  Tensor result =
      detail::new_strided("empty_strided", size, stride, dtype,
                          {options.device.value_or(get_default_device()), options.pin_memory});
  result.impl().requires_grad = options.requires_grad;
  return result;
}

Tensor bernoulli(const Tensor& p, const BernoulliOptions& options) {
  detail::require_strided("bernoulli", p);
  if (!is_floating_point(p.dtype())) {
    fail("bernoulli", "expected floating-point probabilities, got ", p.dtype());
  }
  const Tensor chances =
      detail::copy_as(p, detail::row_major_strides(p.sizes()), float64, {p.device()});
  if (!detail::all_are_probabilities(chances)) fail("bernoulli", "expected every p in [0, 1]");
  if (options.out) {
    detail::require_strided("bernoulli", *options.out);
    if (options.out->sizes() == p.sizes())
      detail::require_separate_elements("bernoulli", *options.out);
  }
  const DType dtype = options.out ? options.out->dtype() : p.dtype();
  Tensor result = detail::build({"empty", p.sizes()},
                                Options{.out = options.out, .dtype = dtype, .device = p.device()});
  const bool like_pytorch =
      options.generator.value_or(default_generator()).engine() == Engine::mt19937;
  const Tensor uniforms =
      rand(p.sizes(), {.generator = options.generator,
                       .dtype = like_pytorch && p.dtype() != float64 ? float32 : float64,
                       .device = p.device()});
  detail::mark_where_below(uniforms, chances, result);
  return result;
}

}  // namespace kindling
