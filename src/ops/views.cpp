// The operations that only rearrange elements: views, copies, cat and stack.

#include <kindling/factories/factories.hpp>
#include <kindling/ops/ops.hpp>
#include <numeric>

#include "backend/memory.hpp"
#include "backend/runtime.hpp"
#include "core/error.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"
#include "loops/copy.hpp"
#include "ops/graph.hpp"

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

Shape with_inferred_size(std::string_view function, const Shape& shape, const Shape& sizes) {
  Shape target = shape;
  auto* unknown = std::find(target.begin(), target.end(), -1);
  if (unknown != target.end()) *unknown = 1;
  const std::int64_t known = detail::checked_numel(function, target);
  if (unknown != target.end() && known != 0) *unknown = detail::product(sizes) / known;
  if (detail::product(target) != detail::product(sizes) ||
      (unknown != target.end() && known == 0)) {
    fail(function, "shape ", shape, " does not fit a tensor of size ", sizes);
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

/// A view with the same elements in the same order.
Tensor regrouped(const Tensor& x, const Shape& sizes, const Shape& strides, const char* name) {
  return detail::record_view(
      x, sizes, strides, x.storage_offset(), name,
      [from = x.sizes()](const Tensor& gradient) { return gradient.reshape(from); });
}

std::optional<Tensor> view_if_possible(std::string_view function, const Tensor& x,
                                       const Shape& shape) {
  detail::require_strided(function, x);
  const Shape target = with_inferred_size(function, shape, x.sizes());
  detail::checked_bytes(function, target, x.dtype());
  const auto strides = detail::reshaped_strides(x.sizes(), x.strides(), target);
  if (!strides) return std::nullopt;
  return regrouped(x, target, *strides, "ViewBackward0");
}

/// Removes those dimensions of size 1 whose bits are set in `dims`.
Tensor squeezed(const Tensor& x, std::uint64_t dims, const char* name) {
  detail::require_strided("squeeze", x);
  Shape sizes;
  Shape strides;
  for (std::int64_t d = 0; d < x.dim(); ++d) {
    if (x.size(d) == 1 && (dims >> d & 1) != 0) continue;
    sizes.push_back(x.size(d));
    strides.push_back(x.stride(d));
  }
  return regrouped(x, sizes, strides, name);
}

Shape with_inserted(const Shape& values, std::int64_t dim, std::int64_t value) {
  Shape more = values;
  more.push_back(value);
  std::rotate(more.begin() + dim, more.end() - 1, more.end());
  return more;
}

}  // namespace

Tensor Tensor::reshape(const Shape& shape) const {
  const auto shared = view_if_possible("reshape", *this, shape);
  return shared ? *shared : contiguous().reshape(shape);
}

Tensor Tensor::view(const Shape& shape) const {
  const auto shared = view_if_possible("view", *this, shape);
  if (!shared) {
    fail("view", "size ", sizes(), " with strides ", strides(), " has no view of shape ", shape,
         "; use reshape");
  }
  return *shared;
}

Tensor Tensor::flatten(std::int64_t start_dim, std::int64_t end_dim) const {
  detail::require_strided("flatten", *this);
  const std::int64_t first = detail::wrap_dim("flatten", start_dim, dim());
  const std::int64_t last = detail::wrap_dim("flatten", end_dim, dim());
  if (first > last) fail("flatten", "start_dim ", start_dim, " comes after end_dim ", end_dim);
  if (dim() == 0) return reshape({1});
  if (first == last) return *this;
  Shape target;
  for (std::int64_t d = 0; d < dim(); ++d) {
    if (d <= first || d > last) target.push_back(1);
    target[target.size() - 1] *= size(d);
  }
  return reshape(target);
}

Tensor Tensor::squeeze() const { return squeezed(*this, ~std::uint64_t{0}, "SqueezeBackward0"); }

Tensor Tensor::squeeze(std::int64_t dim) const {
  return squeezed(*this, std::uint64_t{1} << detail::wrap_dim("squeeze", dim, sizes().size()),
                  "SqueezeBackward1");
}

Tensor Tensor::unsqueeze(std::int64_t dim) const {
  detail::require_strided("unsqueeze", *this);
  dim = detail::wrap_dim("unsqueeze", dim, sizes().size() + 1);
  const Shape target = with_inserted(sizes(), dim, 1);
  detail::checked_numel("unsqueeze", target);
  const std::int64_t step = dim < this->dim() ? size(dim) * stride(dim) : 1;
  return regrouped(*this, target, with_inserted(strides(), dim, step), "UnsqueezeBackward0");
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

namespace {

Tensor copy_and_record(const Tensor& tensor, MemoryFormat format, DType dtype,
                       detail::Placement placement, const char* name) {
  const detail::Region region("copy");
  Tensor result;
  if (tensor.layout() == strided) {
    const Shape strides = format == preserve_format
                              ? detail::preserved_strides(tensor.sizes(), tensor.strides())
                              : detail::format_strides("clone", tensor.sizes(), format);
    result = detail::copy_as(tensor, strides, dtype, placement);
  } else {
    std::vector<Tensor> parts = tensor.impl().parts;
    for (Tensor& part : parts) {
      part =
          detail::copy_as(part, part.strides(), &part == &parts.back() ? dtype : int64, placement);
    }
    result = detail::new_sparse(tensor.layout(), tensor.sizes(), std::move(parts));
  }
  // As in PyTorch, a conversion to integers ends the graph.
  if (!is_floating_point(real_dtype(dtype))) return result;
  return detail::record(result, name, {{tensor, detail::unchanged}});
}

Tensor copied(std::string_view function, const Tensor& tensor, MemoryFormat format, DType dtype,
              detail::Placement placement, const char* name) {
  return detail::on_behalf_of(
      function, [&] { return copy_and_record(tensor, format, dtype, placement, name); });
}

}  // namespace

Tensor Tensor::clone(MemoryFormat format) const {
  return copied("clone", *this, format, dtype(), {device()}, "CloneBackward0");
}

Tensor Tensor::contiguous(MemoryFormat format) const {
  detail::require_strided("contiguous", *this);
  return detail::on_behalf_of("contiguous",
                              [&] { return is_contiguous(format) ? *this : clone(format); });
}

Tensor Tensor::to(DType dtype) const {
  if (dtype == this->dtype()) return *this;
  return copied("to", *this, preserve_format, dtype, {device()}, "ToCopyBackward0");
}

Tensor Tensor::to(Device device) const {
  if (device == this->device()) return *this;
  return copied("to", *this, preserve_format, dtype(), {device}, "ToCopyBackward0");
}

Tensor Tensor::pin_memory() const {
  if (is_pinned()) return *this;
  return copied("pin_memory", *this, preserve_format, dtype(), {device(), true},
                "PinMemoryBackward0");
}

namespace {

using detail::fail;

void require_joinable(std::string_view function, const std::vector<Tensor>& tensors) {
  if (tensors.empty()) fail(function, "expected at least one tensor");
  for (const Tensor& each : tensors) {
    detail::require_strided(function, each);
    if (each.device() != tensors[0].device()) {
      fail(function, "expected tensors on one device, got ", tensors[0].device(), " and ",
           each.device());
    }
  }
}

MemoryFormat shared_format(const std::vector<Tensor>& parts) {
  const MemoryFormat format = parts[0].dim() == 4 ? channels_last : channels_last_3d;
  const bool is_shared = std::ranges::all_of(parts, [&](const Tensor& part) {
    return part.is_contiguous(format) && !part.is_contiguous();
  });
  return is_shared ? format : contiguous_format;
}

Tensor join(std::string_view function, const char* name, const std::vector<Tensor>& parts,
            std::int64_t dim, DType dtype) {
  const detail::Region region(function);
  Shape sizes = parts[0].sizes();
  sizes[dim] = 0;
  for (const Tensor& part : parts) {
    Shape fitting = parts[0].sizes();
    if (part.dim() == parts[0].dim()) fitting[dim] = part.size(dim);
    if (part.sizes() != fitting) {
      fail(function, "expected sizes that differ only in dimension ", dim, ", got ",
           parts[0].sizes(), " and ", part.sizes());
    }
    if (__builtin_add_overflow(sizes[dim], part.size(dim), &sizes[dim]))
      fail(function, "the sizes add up to more than 2^63");
  }
  detail::checked_bytes(function, sizes, dtype);
  const Tensor result = detail::new_strided(
      function, sizes, detail::format_strides(function, sizes, shared_format(parts)), dtype,
      {parts[0].device()});
  std::vector<detail::Dependence> dependences;
  std::int64_t end = 0;
  for (const Tensor& part : parts) {
    const std::int64_t start = std::exchange(end, end + part.size(dim));
    const auto place = [=](const Tensor& whole) { return whole.slice(dim, start, end); };
    detail::copy_elements(place(result), part);
    dependences.push_back({part, place});
  }
  return detail::record_all(result, name, dependences);
}

DType common_dtype(const std::vector<Tensor>& tensors) {
  DType dtype = tensors[0].dtype();
  for (const Tensor& each : tensors) dtype = promote_types(dtype, each.dtype());
  return dtype;
}

}  // namespace

Tensor cat(const std::vector<Tensor>& tensors, std::int64_t dim) {
  require_joinable("cat", tensors);
  // As in PyTorch, an empty vector goes with any size.
  const bool has_more = std::ranges::any_of(tensors, [](const Tensor& x) { return x.dim() > 1; });
  std::vector<Tensor> parts;
  for (const Tensor& each : tensors) {
    if (each.dim() == 0) fail("cat", "a scalar has no dimension to join along; use stack");
    if (!has_more || each.sizes() != Shape{0}) parts.push_back(each);
  }
  return join("cat", "CatBackward0", parts, detail::wrap_dim("cat", dim, parts[0].dim()),
              common_dtype(tensors));
}

Tensor stack(const std::vector<Tensor>& tensors, std::int64_t dim) {
  require_joinable("stack", tensors);
  dim = detail::wrap_dim("stack", dim, tensors[0].dim() + 1);
  std::vector<Tensor> parts;
  for (const Tensor& each : tensors) {
    if (each.sizes() != tensors[0].sizes())
      fail("stack", "expected one size, got ", tensors[0].sizes(), " and ", each.sizes());
    parts.push_back(detail::on_behalf_of("stack", [&] { return each.unsqueeze(dim); }));
  }
  return join("stack", "StackBackward0", parts, dim, common_dtype(tensors));
}

}  // namespace kindling
