// Makes tensors and aliases, and checks what operations need of them.

#include "tensor/tensor_impl.hpp"

#include "base/fail.hpp"
#include "tensor/strides.hpp"

namespace kindling::detail {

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

Tensor new_strided(std::string_view function, const Shape& sizes, const Shape& strides, DType dtype,
                   Placement placement) {
  auto impl = std::make_shared<TensorImpl>();
  impl->storage = std::make_shared<Storage>();
  impl->storage->allocation =
      allocate(function, span_of(sizes, strides) * element_size(dtype), placement);
  impl->storage->placement = placement;
  impl->sizes = sizes;
  impl->strides = strides;
  impl->dtype = dtype;
  return Tensor(std::move(impl));
}

Tensor new_contiguous(std::string_view function, const Shape& sizes, DType dtype,
                      Placement placement) {
  checked_bytes(function, sizes, dtype);
  return new_strided(function, sizes, row_major_strides(sizes), dtype, placement);
}

Tensor borrow(const Memory& memory, Device device, std::shared_ptr<void> owner, bool pinned) {
  Tensor tensor =
      new_strided("from_view", memory.sizes, memory.strides, memory.dtype, {DeviceType::meta});
  Storage& storage = *tensor.impl().storage;
  storage.allocation.owner = std::move(owner);
  storage.allocation.data = static_cast<std::byte*>(memory.data);
  storage.placement = {device, pinned};
  storage.resizable = false;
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

}  // namespace kindling::detail
