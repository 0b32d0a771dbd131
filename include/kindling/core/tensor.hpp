#pragma once

#include <cstdint>
#include <iosfwd>
#include <kindling/core/device.hpp>
#include <kindling/core/dtype.hpp>
#include <kindling/core/layout.hpp>
#include <kindling/core/scalar.hpp>
#include <kindling/core/shape.hpp>
#include <limits>
#include <memory>
#include <optional>
#include <string>

namespace kindling {

namespace detail {
struct TensorImpl;
}
struct GeneratorOption;

struct ReduceOptions {
  Shape dim{};  ///< Empty means all dimensions.
  bool keepdim = false;
};

struct BackwardOptions {
  bool retain_graph = false;
};

/// A shared handle, as in PyTorch: a copy is the same tensor, and constness is the handle's.
class Tensor {
 public:
  /// An undefined tensor, such as a gradient that does not exist yet.
  Tensor() = default;
  explicit Tensor(std::shared_ptr<detail::TensorImpl> impl) : impl_(std::move(impl)) {}

  bool defined() const { return impl_ != nullptr; }
  bool is_same(const Tensor& other) const { return impl_ == other.impl_; }
  const Shape& sizes() const;
  /// In elements.
  const Shape& strides() const;
  std::int64_t size(std::int64_t dim) const;
  std::int64_t stride(std::int64_t dim) const;
  std::int64_t dim() const;
  std::int64_t numel() const;
  std::int64_t element_size() const;
  std::int64_t nbytes() const;
  std::int64_t storage_offset() const;
  DType dtype() const;
  Device device() const;
  Layout layout() const;
  bool is_contiguous(MemoryFormat format = contiguous_format) const;
  bool is_pinned() const;

  /// The first element, in the device's memory. T must match the dtype.
  template <class T>
  T* data() const {
    return static_cast<T*>(typed_data(dtype_of<T>));
  }
  void* data_ptr() const;

  /// The value of a one-element tensor.
  Scalar item() const;
  template <class T>
  T item() const {
    return item().to<T>();
  }
  /// The value of one element. Negative indices count from the end.
  Scalar at(const Shape& index) const;
  template <class T>
  T at(const Shape& index) const {
    return at(index).to<T>();
  }

  // Views, which share memory. reshape copies when no view has the shape.
  Tensor reshape(const Shape& shape) const;
  Tensor transpose(std::int64_t dim0, std::int64_t dim1) const;
  Tensor permute(const Shape& dims) const;
  Tensor slice(std::int64_t dim, std::int64_t start = 0,
               std::int64_t end = std::numeric_limits<std::int64_t>::max(),
               std::int64_t step = 1) const;
  Tensor select(std::int64_t dim, std::int64_t index) const;
  Tensor operator[](std::int64_t index) const { return select(0, index); }
  Tensor expand(const Shape& sizes) const;

  // Copies. All but clone return the tensor itself when there is nothing to change.
  Tensor clone(MemoryFormat format = preserve_format) const;
  Tensor contiguous(MemoryFormat format = contiguous_format) const;
  Tensor to(DType dtype) const;
  Tensor to(Device device) const;
  Tensor pin_memory() const;

  // Sparse tensors.
  Tensor to_dense() const;
  Tensor to_sparse(Layout layout = sparse_coo) const;
  Tensor to_sparse_csr() const { return to_sparse(sparse_csr); }
  std::int64_t nnz() const;
  Tensor indices() const;
  Tensor crow_indices() const;
  Tensor col_indices() const;
  Tensor values() const;

  // In place.
  const Tensor& zero_() const;
  const Tensor& fill_(const Scalar& value) const;
  const Tensor& copy_(const Tensor& source) const;
  const Tensor& normal_(double mean = 0, double std = 1) const;
  const Tensor& normal_(double mean, double std, const GeneratorOption& options) const;
  const Tensor& uniform_(double low = 0, double high = 1) const;
  const Tensor& uniform_(double low, double high, const GeneratorOption& options) const;
  const Tensor& bernoulli_(double p = 0.5) const;
  const Tensor& bernoulli_(double p, const GeneratorOption& options) const;
  const Tensor& add_(const Tensor& other) const;
  const Tensor& add_(const Scalar& other) const;
  const Tensor& sub_(const Tensor& other) const;
  const Tensor& sub_(const Scalar& other) const;
  const Tensor& mul_(const Tensor& other) const;
  const Tensor& mul_(const Scalar& other) const;

  // The functions of <kindling/ops/ops.hpp> that read well in a chain.
  Tensor neg() const;
  Tensor pow(const Scalar& exponent) const;
  Tensor exp() const;
  Tensor log() const;
  Tensor sqrt() const;
  Tensor tanh() const;
  Tensor relu() const;
  Tensor sum(const ReduceOptions& options = {}) const;
  Tensor mean(const ReduceOptions& options = {}) const;
  Tensor matmul(const Tensor& other) const;

  // Gradients.
  bool requires_grad() const;
  const Tensor& requires_grad_(bool requires_grad = true) const;
  bool is_leaf() const;
  /// Undefined until backward() has reached this leaf.
  Tensor grad() const;
  /// Makes grad() undefined again.
  void reset_grad() const;
  Tensor detach() const;
  void backward(const BackwardOptions& options = {}) const;
  void backward(const Tensor& gradient, const BackwardOptions& options = {}) const;
  /// Counts in-place changes to the memory, through any view of it.
  std::uint64_t version() const;

  /// For the library's own use. Throws if the tensor is undefined.
  detail::TensorImpl& impl() const;

 private:
  void* typed_data(DType expected) const;

  std::shared_ptr<detail::TensorImpl> impl_;
};

namespace detail {

/// Strided memory that Kindling does not own.
struct Memory {
  void* data;
  DType dtype;
  Shape sizes;
  Shape strides;
};

/// A tensor over that memory, which keeps `owner` alive.
Tensor borrow(const Memory& memory, Device device, std::shared_ptr<void> owner,
              bool pinned = false);

}  // namespace detail

/// The text that PyTorch prints.
std::string to_string(const Tensor& tensor);
std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace kindling
