// A tensor's properties and single elements.

#include <kindling/tensor/tensor.hpp>

#include "backend/gpu.hpp"
#include "backend/runtime.hpp"
#include "base/fail.hpp"
#include "tensor/element.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling {

using detail::fail;

namespace {

Tensor part_of(const Tensor& tensor, std::string_view wanted) {
  if (tensor.layout() != strided) {
    const auto names = detail::part_names(tensor.layout());
    const auto found = std::find(names.begin(), names.end(), wanted);
    if (found != names.end()) return tensor.impl().parts[found - names.begin()].detach();
  }
  fail(wanted, "a ", tensor.layout(), " tensor has none");
}

std::int64_t existing_dim(std::string_view function, const Tensor& tensor, std::int64_t dim) {
  if (tensor.dim() == 0) fail(function, "a scalar has no dimension ", dim);
  return detail::wrap_dim(function, dim, tensor.dim());
}

}  // namespace

detail::TensorImpl& Tensor::impl() const {
  if (!impl_) fail("Tensor", "expected a tensor, got an undefined one");
  return *impl_;
}

const Shape& Tensor::sizes() const { return impl().sizes; }

const Shape& Tensor::strides() const {
  detail::require_strided("strides", *this);
  return impl_->strides;
}

std::int64_t Tensor::size(std::int64_t dim) const {
  return sizes()[existing_dim("size", *this, dim)];
}

std::int64_t Tensor::stride(std::int64_t dim) const {
  return strides()[existing_dim("stride", *this, dim)];
}

std::int64_t Tensor::dim() const { return static_cast<std::int64_t>(sizes().size()); }
std::int64_t Tensor::numel() const { return detail::product(sizes()); }
std::int64_t Tensor::element_size() const { return kindling::element_size(dtype()); }
std::int64_t Tensor::storage_offset() const { return impl().offset; }
DType Tensor::dtype() const { return impl().dtype; }
Device Tensor::device() const { return impl().storage->placement.device; }
Layout Tensor::layout() const { return impl().layout; }
bool Tensor::is_pinned() const { return impl().storage->placement.pinned; }
std::uint64_t Tensor::version() const { return impl().storage->version; }
bool Tensor::requires_grad() const { return impl().requires_grad || impl_->is_outdated_view(); }
bool Tensor::is_leaf() const { return impl().grad_fn == nullptr && !impl_->is_outdated_view(); }

std::int64_t Tensor::nbytes() const {
  if (layout() == strided) return numel() * element_size();
  std::int64_t bytes = 0;
  for (const Tensor& part : impl_->parts) bytes += part.nbytes();
  return bytes;
}

bool Tensor::is_contiguous(MemoryFormat format) const {
  if ((format == channels_last && dim() != 4) || (format == channels_last_3d && dim() != 5)) {
    return false;
  }
  return detail::same_addressing(sizes(), strides(),
                                 detail::format_strides("is_contiguous", sizes(), format));
}

void* Tensor::data_ptr() const {
  detail::require_strided("data", *this);
  return impl_->data();
}

void* Tensor::typed_data(DType expected) const {
  if (expected != dtype()) fail("data", "the tensor is ", dtype(), ", not ", expected);
  if (device().is_meta()) fail("data", "a meta tensor has no data");
  return data_ptr();
}

Scalar Tensor::item() const {
  if (numel() != 1) fail("item", "expected one element, got size ", sizes());
  return at(Shape::filled(dim(), 0));
}

Scalar Tensor::at(const Shape& index) const {
  detail::require_strided("at", *this);
  if (device().is_meta()) fail("at", "a meta tensor has no data");
  Shape place = index;
  bool inside = index.size() == sizes().size();
  for (std::size_t d = 0; inside && d < place.size(); ++d) {
    if (place[d] < 0) place[d] += sizes()[d];
    inside = place[d] >= 0 && place[d] < sizes()[d];
  }
  if (!inside) fail("at", "expected an index within size ", sizes(), ", got ", index);
  const std::byte* element = impl_->data() + detail::dot(place, strides()) * element_size();
  if (device().is_cpu()) return detail::load_scalar(dtype(), element);
  detail::require_kokkos("at");
  detail::RawElement copy{};
  detail::queue_gpu_copy(detail::executor_for(device()), &copy, element, element_size());
  detail::fence(detail::executor_for(device()));
  return detail::load_scalar(dtype(), &copy);
}

Tensor Tensor::detach() const {
  if (layout() != strided) return detail::new_sparse(layout(), sizes(), impl_->parts);
  return detail::alias(*this, sizes(), strides(), impl_->offset);
}

std::int64_t Tensor::nnz() const { return values().sizes().back(); }
Tensor Tensor::indices() const { return part_of(*this, "indices"); }
Tensor Tensor::crow_indices() const { return part_of(*this, "crow_indices"); }
Tensor Tensor::col_indices() const { return part_of(*this, "col_indices"); }
Tensor Tensor::values() const { return part_of(*this, "values"); }

}  // namespace kindling
