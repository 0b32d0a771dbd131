// A tensor's properties, its aliases, and the checks that operations make on it.

#include "core/tensor.hpp"

#include <kindling/core/tensor.hpp>
#include <utility>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "core/shape.hpp"

namespace kindling {
namespace detail {

std::span<const std::string_view> part_names(Layout layout) {
  static constexpr std::string_view coo[] = {"indices", "values"};
  static constexpr std::string_view csr[] = {"crow_indices", "col_indices", "values"};
  if (layout == sparse_coo) return coo;
  return csr;
}

std::vector<Shape> part_sizes(std::string_view function, Layout layout, const Shape& sizes,
                              std::int64_t nnz) {
  if (layout == sparse_coo) return {Shape{sizes.size(), nnz}, Shape{nnz}};
  if (sizes.size() < 2) fail(function, "sparse_csr needs at least 2 dimensions, got size ", sizes);
  Shape row_starts(std::span<const std::int64_t>(sizes.data(), sizes.size() - 2));
  Shape entries = row_starts;
  row_starts.push_back(std::min(sizes[sizes.size() - 2], INT64_MAX - 1) + 1);
  entries.push_back(nnz);
  checked_bytes(function, row_starts, int64);
  return {row_starts, entries, entries};
}

Tensor tensor_over(Allocation allocation, Placement placement, const Shape& sizes,
                   const Shape& strides, DType dtype) {
  auto impl = std::make_shared<TensorImpl>();
  impl->storage = std::make_shared<Storage>();
  impl->storage->allocation = std::move(allocation);
  impl->storage->placement = placement;
  impl->sizes = sizes;
  impl->strides = strides;
  impl->dtype = dtype;
  return Tensor(std::move(impl));
}

Tensor borrow(const Memory& memory, Device device, std::shared_ptr<void> owner, bool pinned) {
  const std::int64_t bytes = span_of(memory.sizes, memory.strides) * element_size(memory.dtype);
  Tensor tensor = tensor_over({std::move(owner), static_cast<std::byte*>(memory.data), bytes},
                              {device, pinned}, memory.sizes, memory.strides, memory.dtype);
  tensor.impl().storage->resizable = false;
  return tensor;
}

Tensor new_sparse(Layout layout, const Shape& sizes, std::vector<Tensor> parts) {
  Tensor result = alias(parts.back(), sizes, {}, 0);
  result.impl().layout = layout;
  result.impl().parts = std::move(parts);
  return result;
}

Tensor alias(const Tensor& tensor, const Shape& sizes, const Shape& strides, std::int64_t offset) {
  auto impl = std::make_shared<TensorImpl>();
  impl->storage = tensor.impl().storage;
  impl->offset = offset;
  impl->sizes = sizes;
  impl->strides = strides;
  impl->dtype = tensor.dtype();
  return Tensor(std::move(impl));
}

Tensor alias(const Tensor& tensor, const Box& box) {
  return alias(tensor, box.extent, tensor.strides(),
               tensor.storage_offset() + dot(box.offset, tensor.strides()));
}

Memory memory_of(const Tensor& tensor) {
  return {tensor.data_ptr(), tensor.dtype(), tensor.sizes(), tensor.strides()};
}

void require_strided(std::string_view function, const Tensor& tensor) {
  if (!tensor.defined()) fail(function, "expected a tensor, got an undefined one");
  if (tensor.layout() != strided) {
    fail(function, "expected a strided tensor, got ", tensor.layout(), "; see to_dense()");
  }
}

void require_differentiable(std::string_view function, DType dtype) {
  if (!is_floating_point(real_dtype(dtype))) {
    fail(function, "requires_grad needs a floating-point or complex dtype, got ", dtype);
  }
}

void require_separate_elements(std::string_view function, const Tensor& tensor) {
  if (elements_overlap(tensor.sizes(), tensor.strides())) {
    fail(function, "cannot write to elements that share memory (size ", tensor.sizes(),
         ", strides ", tensor.strides(), "); clone() the tensor first");
  }
}

}  // namespace detail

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

Tensor Tensor::detach() const {
  if (layout() != strided) return detail::new_sparse(layout(), sizes(), impl_->parts);
  return detail::alias(*this, sizes(), strides(), impl_->offset);
}

std::int64_t Tensor::nnz() const { return values().sizes().back(); }
Tensor Tensor::indices() const { return part_of(*this, "indices"); }
Tensor Tensor::crow_indices() const { return part_of(*this, "crow_indices"); }
Tensor Tensor::col_indices() const { return part_of(*this, "col_indices"); }
Tensor Tensor::values() const { return part_of(*this, "values"); }

namespace {
thread_local bool grad_enabled = true;
}

bool is_grad_enabled() { return grad_enabled; }
NoGradGuard::NoGradGuard() : was_enabled_(std::exchange(grad_enabled, false)) {}
NoGradGuard::~NoGradGuard() { grad_enabled = was_enabled_; }

namespace detail {

void require_viewable(const Tensor& tensor, DType dtype, std::size_t rank, Device device) {
  require_strided("as_view", tensor);
  if (tensor.dtype() != dtype || tensor.sizes().size() != rank) {
    fail("as_view", "the View is ", dtype, " of rank ", rank, ", but the tensor is ",
         tensor.dtype(), " of size ", tensor.sizes());
  }
  if (tensor.device() != device && !tensor.is_pinned()) {
    fail("as_view", "the View is on ", device, ", but the tensor is on ", tensor.device());
  }
}

void require_same_elements(const Tensor& tensor, const Memory& view) {
  if (!same_addressing(tensor.sizes(), tensor.strides(), view.strides)) {
    fail("as_view", "that layout has strides ", view.strides, ", but the tensor has ",
         tensor.strides(), "; name no layout to get LayoutStride");
  }
}

}  // namespace detail
}  // namespace kindling
