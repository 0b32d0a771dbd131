// The operations that give other geometry over the same memory.

#include <kindling/factories/factories.hpp>
#include <numeric>

#include "base/fail.hpp"
#include "fill/copy.hpp"
#include "ops/recording.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling {
namespace {

using detail::fail;

Shape without(const Shape& values, std::int64_t dim) {
  Shape rest;
  for (std::int64_t d = 0; d < std::ssize(values); ++d) {
    if (d != dim) rest.push_back(values[d]);
  }
  return rest;
}

Shape with_inferred_size(const Shape& shape, const Shape& sizes) {
  Shape target = shape;
  auto* unknown = std::find(target.begin(), target.end(), -1);
  if (unknown != target.end()) *unknown = 1;
  const std::int64_t known = detail::checked_numel("reshape", target);
  if (unknown != target.end() && known != 0) *unknown = detail::product(sizes) / known;
  if (detail::product(target) != detail::product(sizes) ||
      (unknown != target.end() && known == 0)) {
    fail("reshape", "shape ", shape, " does not fit a tensor of size ", sizes);
  }
  return target;
}

/// The rule of a view that picks some elements: the others get no gradient.
template <class Pick>
detail::Rule into_zeros(const Shape& sizes, Pick pick) {
  return [sizes, pick](const Tensor& gradient) {
    Tensor whole = zeros(sizes, {.dtype = gradient.dtype(), .device = gradient.device()});
    detail::copy_elements(pick(whole), gradient);
    return whole;
  };
}

Tensor reordered(const Tensor& tensor, const Shape& order, const char* name) {
  Shape sizes;
  Shape strides;
  Shape inverse = order;
  for (const std::int64_t d : order) {
    inverse[d] = std::ssize(sizes);
    sizes.push_back(tensor.sizes()[d]);
    strides.push_back(tensor.strides()[d]);
  }
  return detail::record_view(
      tensor, sizes, strides, tensor.storage_offset(), name,
      [inverse](const Tensor& gradient) { return gradient.permute(inverse); });
}

}  // namespace

Tensor Tensor::reshape(const Shape& shape) const {
  detail::require_strided("reshape", *this);
  const Shape target = with_inferred_size(shape, sizes());
  detail::checked_bytes("reshape", target, dtype());
  const auto new_strides = detail::reshaped_strides(sizes(), strides(), target);
  if (!new_strides) return contiguous().reshape(target);
  return detail::record_view(
      *this, target, *new_strides, storage_offset(), "ViewBackward0",
      [from = sizes()](const Tensor& gradient) { return gradient.reshape(from); });
}

Tensor Tensor::transpose(std::int64_t dim0, std::int64_t dim1) const {
  detail::require_strided("transpose", *this);
  Shape order = sizes();
  std::iota(order.begin(), order.end(), 0);
  dim0 = detail::wrap_dim("transpose", dim0, dim());
  dim1 = detail::wrap_dim("transpose", dim1, dim());
  if (dim0 != dim1) std::swap(order[dim0], order[dim1]);
  return reordered(*this, order, "TransposeBackward0");
}

Tensor Tensor::permute(const Shape& dims) const {
  detail::require_strided("permute", *this);
  Shape order = dims;
  std::uint64_t seen = 0;
  for (std::int64_t& d : order)
    seen |= std::uint64_t{1} << (d = detail::wrap_dim("permute", d, dim()));
  if (std::ssize(order) != dim() || seen + 1 != std::uint64_t{1} << dim()) {
    fail("permute", "expected each of ", dim(), " dimensions once, got ", dims);
  }
  return reordered(*this, order, "PermuteBackward0");
}

Tensor Tensor::slice(std::int64_t dim, std::int64_t start, std::int64_t end,
                     std::int64_t step) const {
  detail::require_strided("slice", *this);
  if (sizes().empty()) fail("slice", "a scalar has no dimension to slice");
  if (step <= 0) fail("slice", "expected a step above 0, got ", step);
  dim = detail::wrap_dim("slice", dim, sizes().size());
  const std::int64_t size = sizes()[dim];
  start = std::clamp<std::int64_t>(start < 0 ? start + size : start, 0, size);
  end = std::clamp(end < 0 ? end + size : end, start, size);
  Shape new_sizes = sizes();
  Shape new_strides = strides();
  new_sizes[dim] = detail::ceil_div(end - start, step);
  if (__builtin_mul_overflow(strides()[dim], step, &new_strides[dim]))
    new_strides[dim] = 1;  // one element
  return detail::record_view(
      *this, new_sizes, new_strides, storage_offset() + start * strides()[dim], "SliceBackward0",
      into_zeros(sizes(), [=](const Tensor& whole) { return whole.slice(dim, start, end, step); }));
}

Tensor Tensor::select(std::int64_t dim, std::int64_t index) const {
  detail::require_strided("select", *this);
  if (sizes().empty()) fail("select", "a scalar has no dimension to index");
  dim = detail::wrap_dim("select", dim, sizes().size());
  const std::int64_t size = sizes()[dim];
  if (index < -size || index >= size) {
    fail("select", "expected an index in [", -size, ", ", size, ") for dimension ", dim, ", got ",
         index);
  }
  const std::int64_t offset =
      storage_offset() + (index < 0 ? index + size : index) * strides()[dim];
  return detail::record_view(
      *this, without(sizes(), dim), without(strides(), dim), offset, "SelectBackward0",
      into_zeros(sizes(), [=](const Tensor& whole) { return whole.select(dim, index); }));
}

Tensor Tensor::expand(const Shape& sizes) const {
  detail::require_strided("expand", *this);
  const Shape& own = this->sizes();
  Shape target = sizes;
  bool fits = target.size() >= own.size();
  for (std::size_t d = 0; fits && d < own.size(); ++d) {
    std::int64_t& size = target[target.size() - own.size() + d];
    if (size == -1) size = own[d];
    fits = size == own[d] || own[d] == 1;
  }
  if (!fits) fail("expand", "size ", own, " does not expand to ", sizes);
  detail::checked_bytes("expand", target, dtype());
  return detail::record_view(*this, target, detail::broadcast_strides(own, strides(), target),
                             storage_offset(), "ExpandBackward0", detail::unchanged);
}

}  // namespace kindling
