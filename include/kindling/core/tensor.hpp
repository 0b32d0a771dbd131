// The tensor.

#pragma once

#include <cstdint>
#include <iosfwd>
#include <kindling/core/device.hpp>
#include <kindling/core/dtype.hpp>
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
struct TensorOptions;

/// The keywords of sum, mean, min and max.
struct ReduceOptions {
  Shape dim{};  ///< Empty means all dimensions.
  bool keepdim = false;
};

/// The keywords of var and std.
struct VarianceOptions {
  Shape dim{};            ///< Empty means all dimensions.
  double correction = 1;  ///< Taken from the count, by which the squares are divided.
  bool keepdim = false;
};

/// The keywords of backward.
struct BackwardOptions {
  bool retain_graph = false;
};

/// A shared handle, as in PyTorch: a copy is the same tensor, and constness is the handle's.
class Tensor {
 public:
  /// An undefined tensor, such as a gradient that does not exist yet.
  Tensor() = default;
  /// For the library's own use.
  explicit Tensor(std::shared_ptr<detail::TensorImpl> impl) : impl_(std::move(impl)) {}

  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) noexcept = default;
  ~Tensor() = default;

  /// `x = y` makes x another handle to y's tensor.
  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&&) & noexcept = default;
  /// `x[i] = y` writes through the view, as copy_ does.
  Tensor& operator=(const Tensor& source) &&;
  /// `x[i] = 5` writes through the view, as fill_ does.
  Tensor& operator=(const Scalar& value) &&;

  /// Whether it is a handle to anything. Most calls on an undefined tensor throw.
  bool defined() const { return impl_ != nullptr; }
  /// Whether both are handles to one tensor.
  bool is_same(const Tensor& other) const { return impl_ == other.impl_; }
  /// One for each dimension.
  const Shape& sizes() const;
  /// In elements.
  const Shape& strides() const;
  /// Of one dimension; a negative one counts from the last.
  std::int64_t size(std::int64_t dim) const;
  /// Of one dimension, in elements.
  std::int64_t stride(std::int64_t dim) const;
  /// The number of dimensions.
  std::int64_t dim() const;
  /// The number of elements.
  std::int64_t numel() const;
  /// In bytes.
  std::int64_t element_size() const;
  /// Of the elements or, if it is sparse, of its indices and values.
  std::int64_t nbytes() const;
  /// Elements from the start of the memory that it shares.
  std::int64_t storage_offset() const;
  /// The type of the elements.
  DType dtype() const;
  /// Where the elements are.
  Device device() const;
  /// strided, or one of the sparse layouts.
  Layout layout() const;
  /// Whether the elements lie in that order without gaps.
  bool is_contiguous(MemoryFormat format = contiguous_format) const;
  /// Whether it is in page-locked host memory.
  bool is_pinned() const;

  /// The first element, in the device's memory. T must match the dtype.
  template <class T>
  T* data() const {
    return static_cast<T*>(typed_data(dtype_of<T>));
  }
  /// The same for any dtype. Null on meta.
  void* data_ptr() const;

  /// The value of a one-element tensor.
  Scalar item() const;
  /// The same as a T. Throws if T cannot hold it.
  template <class T>
  T item() const {
    return item().to<T>();
  }
  /// The value of one element. Negative indices count from the end.
  Scalar at(const Shape& index) const;
  /// The same as a T. Throws if T cannot hold it.
  template <class T>
  T at(const Shape& index) const {
    return at(index).to<T>();
  }

  // Views, which share memory.

  /// One size may be -1. It copies when no view has the shape.
  Tensor reshape(const Shape& shape) const;
  /// As reshape, but it throws rather than copy.
  Tensor view(const Shape& shape) const;
  /// Joins these dimensions and those between into one, as reshape would.
  Tensor flatten(std::int64_t start_dim = 0, std::int64_t end_dim = -1) const;
  /// Without its dimensions of size 1.
  Tensor squeeze() const;
  /// Without this dimension, if its size is 1.
  Tensor squeeze(std::int64_t dim) const;
  /// With a new dimension of size 1 at this place.
  Tensor unsqueeze(std::int64_t dim) const;
  /// Swaps two dimensions.
  Tensor transpose(std::int64_t dim0, std::int64_t dim1) const;
  /// Dimension d of the result is dims[d].
  Tensor permute(const Shape& dims) const;
  /// Python's start:end:step along one dimension. The step must be positive.
  Tensor slice(std::int64_t dim, std::int64_t start = 0,
               std::int64_t end = std::numeric_limits<std::int64_t>::max(),
               std::int64_t step = 1) const;
  /// One index along a dimension, which the result loses.
  Tensor select(std::int64_t dim, std::int64_t index) const;
  /// One index along the first dimension.
  Tensor operator[](std::int64_t index) const { return select(0, index); }
  /// Repeats dimensions of size 1, and adds leading ones. -1 keeps a size.
  Tensor expand(const Shape& sizes) const;

  // Copies. All but clone return the tensor itself when there is nothing to change.

  /// In new memory.
  Tensor clone(MemoryFormat format = preserve_format) const;
  /// In that order without gaps.
  Tensor contiguous(MemoryFormat format = contiguous_format) const;
  /// In another dtype: integers wrap, and reals are truncated toward zero to become integers.
  Tensor to(DType dtype) const;
  /// On another device.
  Tensor to(Device device) const;
  /// In page-locked host memory.
  Tensor pin_memory() const;

  /// Zeros of its dtype, layout and device.
  Tensor new_zeros(const Shape& size) const;
  /// The same, but for what the keywords say.
  Tensor new_zeros(const Shape& size, const TensorOptions& options) const;

  // Sparse tensors.

  /// As a strided tensor.
  Tensor to_dense() const;
  /// With only the elements that are not zero.
  Tensor to_sparse(Layout layout = sparse_coo) const;
  /// to_sparse(sparse_csr).
  Tensor to_sparse_csr() const { return to_sparse(sparse_csr); }
  /// The number of stored values.
  std::int64_t nnz() const;
  /// Of sparse_coo: a row for each dimension.
  Tensor indices() const;
  /// Of sparse_csr: where each row's values start.
  Tensor crow_indices() const;
  /// Of sparse_csr: each value's column.
  Tensor col_indices() const;
  /// The stored values.
  Tensor values() const;

  // In place. Each returns the tensor.

  /// Sets every element to 0.
  const Tensor& zero_() const;
  /// Sets every element to the value.
  const Tensor& fill_(const Scalar& value) const;
  /// Takes the values of a tensor of any dtype and device, broadcast.
  const Tensor& copy_(const Tensor& source) const;
  /// Draws normals from the default generator.
  const Tensor& normal_(double mean = 0, double std = 1) const;
  /// Draws normals.
  const Tensor& normal_(double mean, double std, const GeneratorOption& options) const;
  /// Draws uniforms in [low, high) from the default generator.
  const Tensor& uniform_(double low = 0, double high = 1) const;
  /// Draws uniforms in [low, high).
  const Tensor& uniform_(double low, double high, const GeneratorOption& options) const;
  /// Draws ones with probability p from the default generator.
  const Tensor& bernoulli_(double p = 0.5) const;
  /// Draws ones with probability p, and otherwise zeros.
  const Tensor& bernoulli_(double p, const GeneratorOption& options) const;
  /// Draws e to the power of normals from the default generator.
  const Tensor& log_normal_(double mean = 1, double std = 2) const;
  /// Draws e to the power of normals.
  const Tensor& log_normal_(double mean, double std, const GeneratorOption& options) const;
  /// Draws exponential values of this rate from the default generator.
  const Tensor& exponential_(double lambd = 1) const;
  /// Draws exponential values of this rate.
  const Tensor& exponential_(double lambd, const GeneratorOption& options) const;
  /// Adds a tensor, broadcast.
  const Tensor& add_(const Tensor& other) const;
  /// Adds a number.
  const Tensor& add_(const Scalar& other) const;
  /// Subtracts a tensor, broadcast.
  const Tensor& sub_(const Tensor& other) const;
  /// Subtracts a number.
  const Tensor& sub_(const Scalar& other) const;
  /// Multiplies by a tensor, broadcast.
  const Tensor& mul_(const Tensor& other) const;
  /// Multiplies by a number.
  const Tensor& mul_(const Scalar& other) const;
  /// Divides by a tensor, broadcast.
  const Tensor& div_(const Tensor& other) const;
  /// Divides by a number.
  const Tensor& div_(const Scalar& other) const;
  /// Sets the elements at which a bool mask, broadcast, is true.
  const Tensor& masked_fill_(const Tensor& mask, const Scalar& value) const;

  // Operations that give a new tensor.

  /// Each element negated.
  Tensor neg() const;
  /// Each element to this power.
  Tensor pow(const Scalar& exponent) const;
  /// e to the power of each element.
  Tensor exp() const;
  /// Natural logarithms.
  Tensor log() const;
  /// Square roots.
  Tensor sqrt() const;
  /// Hyperbolic tangents.
  Tensor tanh() const;
  /// Negative elements become 0.
  Tensor relu() const;
  /// Absolute values, which are real for a complex tensor.
  Tensor abs() const;
  /// Each element moved into [min, max]. One bound may be std::nullopt.
  Tensor clamp(const std::optional<Scalar>& min, const std::optional<Scalar>& max = {}) const;
  /// Zeros below a diagonal of the last two dimensions: 0 is the main one, and 1 is above it.
  Tensor triu(std::int64_t diagonal = 0) const;
  /// Zeros above such a diagonal.
  Tensor tril(std::int64_t diagonal = 0) const;
  /// The slices along a dimension that a vector of int64 or int32 names, in its order.
  Tensor index_select(std::int64_t dim, const Tensor& index) const;
  /// Accumulated in 64 bits and in a fixed order.
  Tensor sum(const ReduceOptions& options = {}) const;
  /// The sum over the count.
  Tensor mean(const ReduceOptions& options = {}) const;
  /// The least values, or NaN where there is one. It gives no indices, like torch.amin.
  Tensor min(const ReduceOptions& options = {}) const;
  /// The greatest, likewise.
  Tensor max(const ReduceOptions& options = {}) const;
  /// The variance, from two passes in double.
  Tensor var(const VarianceOptions& options = {}) const;
  /// Its square root.
  Tensor std(const VarianceOptions& options = {}) const;
  /// The matrix product.
  Tensor matmul(const Tensor& other) const;

  // Gradients.

  /// Whether operations on it are recorded.
  bool requires_grad() const;
  /// Makes a leaf gather a gradient, or stop doing so.
  const Tensor& requires_grad_(bool requires_grad = true) const;
  /// Whether no recorded operation made it.
  bool is_leaf() const;
  /// Undefined until backward() has reached this leaf.
  Tensor grad() const;
  /// Makes grad() undefined again.
  void reset_grad() const;
  /// The same memory, outside the gradient graph.
  Tensor detach() const;
  /// Adds the gradient of this one element to each leaf's grad().
  void backward(const BackwardOptions& options = {}) const;
  /// The same for any size, given the gradient with respect to this tensor.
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
/// Prints that text.
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

/// Whether operations on this thread are recorded for backward().
bool is_grad_enabled();

/// Stops recording on this thread while it lives.
class NoGradGuard {
 public:
  NoGradGuard();
  NoGradGuard(const NoGradGuard&) = delete;
  NoGradGuard& operator=(const NoGradGuard&) = delete;
  ~NoGradGuard();

 private:
  bool was_enabled_;
};

namespace detail {

/// Lets a header take a View without including Kokkos. Its name is what a compiler then reports.
template <class View>
struct NeedsKindlingKokkosHpp;

/// Throws unless the tensor has this dtype and rank, and memory that the device can reach.
void require_viewable(const Tensor& tensor, DType dtype, std::size_t rank, Device device);

/// Throws unless both the host and the GPU can reach the tensor, as a View in `space` promises.
void require_shared(const Tensor& tensor, std::string_view space);

/// Throws unless the View that was made of the tensor reaches the same elements.
void require_same_elements(const Tensor& tensor, const Memory& view);

}  // namespace detail
}  // namespace kindling
