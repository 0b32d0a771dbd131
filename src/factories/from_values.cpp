// Tensors whose values or strides the caller gives, and so have no recipe.

#include <cstring>
#include <kindling/factories/factories.hpp>

#include "backend/memory.hpp"
#include "core/dtype.hpp"
#include "core/error.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"
#include "loops/copy.hpp"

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
  return detail::on_behalf_of("tensor", [&] {
    return detail::from_elements(elements.data(), values.values().size(), dtype, values.sizes(),
                                 options);
  });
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
  return on_behalf_of("from_values", [&] {
    Tensor result = empty_strided(size, given.strides(), completed);
    copy_elements(result, given);
    return result;
  });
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

}  // namespace kindling
