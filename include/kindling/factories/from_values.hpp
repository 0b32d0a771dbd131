// Tensors whose values, chances or strides the caller gives, and which so have no recipe.

#pragma once

#include <initializer_list>
#include <kindling/recipe/call.hpp>
#include <vector>

namespace kindling {

/// Ones with the probabilities in `p`, and otherwise zeros, in its dtype.
Tensor bernoulli(const Tensor& p, const BernoulliOptions& options = {});

/// A number, or braces around more of these: the argument of tensor().
class NestedValues {
 public:
  template <std::convertible_to<Scalar> T>
  NestedValues(const T& value) : values_{Scalar(value)} {}
  NestedValues(std::initializer_list<NestedValues> rows);
  NestedValues() : sizes_{0} {}

  /// Of the braces, outermost first.
  const Shape& sizes() const { return sizes_; }
  /// In row-major order.
  const std::vector<Scalar>& values() const { return values_; }

 private:
  Shape sizes_;
  std::vector<Scalar> values_;
};

/// tensor({{1, 2}, {3, 4}}). As in PyTorch, integers give int64 and reals the default dtype.
Tensor tensor(const NestedValues& values, const TensorOptions& options = {});

/// A copy of a vector, array or span in row-major order. The dtype defaults to that of its
/// elements.
template <class Range>
  requires requires(const Range& values) { std::data(values); }
Tensor from_values(const Range& values, const Shape& size, const TensorOptions& options = {}) {
  using Element = std::remove_pointer_t<decltype(std::data(values))>;
  return detail::from_elements(std::data(values), std::size(values), dtype_of<Element>, size,
                               options);
}

/// A tensor with any strides, over the smallest storage that holds it.
Tensor empty_strided(const Shape& size, const Shape& stride, const TensorOptions& options = {});

}  // namespace kindling
