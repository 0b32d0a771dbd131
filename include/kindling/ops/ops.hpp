// Operations on tensors.

#pragma once

#include <kindling/core/tensor.hpp>
#include <variant>
#include <vector>

namespace kindling {

/// One side of a binary operation: a tensor or a number.
class Operand {
 public:
  Operand(const Tensor& tensor) : value_(tensor) {}
  template <std::convertible_to<Scalar> T>
  Operand(const T& number) : value_(Scalar(number)) {}

  /// Null for a number.
  const Tensor* tensor() const { return std::get_if<Tensor>(&value_); }
  /// Only if there is no tensor.
  const Scalar& number() const { return std::get<Scalar>(value_); }

 private:
  std::variant<Tensor, Scalar> value_;
};

/// a + b.
Tensor add(const Operand& a, const Operand& b);
/// a - b.
Tensor sub(const Operand& a, const Operand& b);
/// a * b, element by element.
Tensor mul(const Operand& a, const Operand& b);
/// True division: integers give the default dtype.
Tensor div(const Operand& a, const Operand& b);
/// Each base to its exponent.
Tensor pow(const Operand& base, const Operand& exponent);

/// Each element negated.
inline Tensor neg(const Tensor& x) { return x.neg(); }
/// e to the power of each element.
inline Tensor exp(const Tensor& x) { return x.exp(); }
/// Natural logarithms.
inline Tensor log(const Tensor& x) { return x.log(); }
/// Square roots.
inline Tensor sqrt(const Tensor& x) { return x.sqrt(); }
/// Hyperbolic tangents.
inline Tensor tanh(const Tensor& x) { return x.tanh(); }
/// Negative elements become 0.
inline Tensor relu(const Tensor& x) { return x.relu(); }
/// Absolute values, which are real for a complex tensor.
inline Tensor abs(const Tensor& x) { return x.abs(); }
/// Each element moved into [min, max]. One bound may be std::nullopt.
inline Tensor clamp(const Tensor& x, const std::optional<Scalar>& min,
                    const std::optional<Scalar>& max = {}) {
  return x.clamp(min, max);
}

/// a where a bool condition is true, and b elsewhere.
Tensor where(const Tensor& condition, const Operand& a, const Operand& b);
/// Zeros below a diagonal of the last two dimensions: 0 is the main one, and 1 is above it.
inline Tensor triu(const Tensor& x, std::int64_t diagonal = 0) { return x.triu(diagonal); }
/// Zeros above such a diagonal.
inline Tensor tril(const Tensor& x, std::int64_t diagonal = 0) { return x.tril(diagonal); }
/// The slices along a dimension that a vector of int64 or int32 names, in its order.
inline Tensor index_select(const Tensor& x, std::int64_t dim, const Tensor& index) {
  return x.index_select(dim, index);
}
/// End to end along a dimension, in which alone their sizes may differ.
Tensor cat(const std::vector<Tensor>& tensors, std::int64_t dim = 0);
/// Tensors of one size, along a new dimension.
Tensor stack(const std::vector<Tensor>& tensors, std::int64_t dim = 0);

/// Accumulated in double and in a fixed order, so the same on any number of threads.
inline Tensor sum(const Tensor& x, const ReduceOptions& options = {}) { return x.sum(options); }
/// The sum over the count.
inline Tensor mean(const Tensor& x, const ReduceOptions& options = {}) { return x.mean(options); }
/// The least values, or NaN where there is one. It gives no indices, like torch.amin.
inline Tensor min(const Tensor& x, const ReduceOptions& options = {}) { return x.min(options); }
/// The greatest, likewise.
inline Tensor max(const Tensor& x, const ReduceOptions& options = {}) { return x.max(options); }
/// The variance, from two passes in double.
inline Tensor var(const Tensor& x, const VarianceOptions& options = {}) { return x.var(options); }
/// Its square root.
inline Tensor std(const Tensor& x, const VarianceOptions& options = {}) { return x.std(options); }

/// Vectors, matrices and batches of them. `a` may also be a sparse_csr matrix.
inline Tensor matmul(const Tensor& a, const Tensor& b) { return a.matmul(b); }

namespace detail {
template <class A, class B>
concept Operands = (std::same_as<A, Tensor> || std::same_as<B, Tensor>) &&
                   std::convertible_to<A, Operand> && std::convertible_to<B, Operand>;
}

/// add(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator+(const A& a, const B& b) {
  return add(a, b);
}

/// sub(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator-(const A& a, const B& b) {
  return sub(a, b);
}

/// mul(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator*(const A& a, const B& b) {
  return mul(a, b);
}

/// div(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator/(const A& a, const B& b) {
  return kindling::div(a, b);
}

/// neg(x).
inline Tensor operator-(const Tensor& x) { return x.neg(); }
/// x.add_(other).
const Tensor& operator+=(const Tensor& x, const Operand& other);
/// x.sub_(other).
const Tensor& operator-=(const Tensor& x, const Operand& other);
/// x.mul_(other).
const Tensor& operator*=(const Tensor& x, const Operand& other);
/// x.div_(other).
const Tensor& operator/=(const Tensor& x, const Operand& other);

/// a == b for each element, as bools.
Tensor eq(const Operand& a, const Operand& b);
/// a != b for each element, as bools.
Tensor ne(const Operand& a, const Operand& b);
/// a < b for each element, as bools.
Tensor lt(const Operand& a, const Operand& b);
/// a <= b for each element, as bools.
Tensor le(const Operand& a, const Operand& b);
/// a > b for each element, as bools.
Tensor gt(const Operand& a, const Operand& b);
/// a >= b for each element, as bools.
Tensor ge(const Operand& a, const Operand& b);

/// Whether they have the same size, and equal elements.
bool equal(const Tensor& a, const Tensor& b);

/// The keywords of allclose.
struct Tolerance {
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = false;
};

/// Whether |a - b| <= atol + rtol |b| for every element, of tensors of one dtype.
bool allclose(const Tensor& a, const Tensor& b, const Tolerance& tolerance = {});

/// eq(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator==(const A& a, const B& b) {
  return kindling::eq(a, b);
}

/// ne(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator!=(const A& a, const B& b) {
  return kindling::ne(a, b);
}

/// lt(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator<(const A& a, const B& b) {
  return kindling::lt(a, b);
}

/// le(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator<=(const A& a, const B& b) {
  return kindling::le(a, b);
}

/// gt(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator>(const A& a, const B& b) {
  return kindling::gt(a, b);
}

/// ge(a, b).
template <class A, class B>
  requires detail::Operands<A, B>
Tensor operator>=(const A& a, const B& b) {
  return kindling::ge(a, b);
}

/// A sparse_csr matrix from copies of its parts, whose indices are checked.
Tensor sparse_csr_tensor(const Tensor& crow_indices, const Tensor& col_indices,
                         const Tensor& values, const Shape& size);

/// A sparse_coo tensor from copies of its parts. Values at a repeated index add up.
Tensor sparse_coo_tensor(const Tensor& indices, const Tensor& values, const Shape& size);

}  // namespace kindling
