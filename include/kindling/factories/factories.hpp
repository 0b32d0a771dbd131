#pragma once

#include <array>
#include <initializer_list>
#include <kindling/factories/options.hpp>
#include <kindling/factories/recipe.hpp>
#include <string_view>
#include <vector>

namespace kindling {
namespace detail {

/// A factory's parameters, in the order of its row in the table.
using Arguments = std::array<Scalar, 4>;

struct Call {
  std::string_view function;
  Shape sizes{};
  Arguments arguments{};
};

inline Arguments arguments_of(const Kaiming& given) {
  return {given.a, static_cast<int>(given.mode), static_cast<int>(given.nonlinearity)};
}

Tensor build(const Call& call, const Options& options);
Tensor build(const Call& call, const RandomOptions& options);
Recipe build(const Call& call, const recipe::Options& options);
Recipe build(const Call& call, const recipe::RandomOptions& options);
Tensor build_like(const Call& call, const Tensor& input, const LikeOptions& options);
Tensor build_like(const Call& call, const Tensor& input, const RandomLikeOptions& options);
Recipe build_like(const Call& call, const Tensor& input, const recipe::Options& options);
Recipe build_like(const Call& call, const Tensor& input, const recipe::RandomOptions& options);

Tensor from_elements(const void* elements, std::size_t count, DType dtype, const Shape& size,
                     const TensorOptions& options);

}  // namespace detail

#define KINDLING_RESULT Tensor
#define KINDLING_INPUT Tensor
#include <kindling/factories/signatures.inc>
#undef KINDLING_INPUT
#undef KINDLING_RESULT

namespace recipe {
#define KINDLING_RESULT Recipe
#define KINDLING_INPUT Prototype
#include <kindling/factories/signatures.inc>
#undef KINDLING_INPUT
#undef KINDLING_RESULT
}  // namespace recipe

/// Ones with the probabilities in `p`, and otherwise zeros, in its dtype.
Tensor bernoulli(const Tensor& p, const BernoulliOptions& options = {});

/// A number, or braces around more of these: the argument of tensor().
class NestedValues {
 public:
  template <std::convertible_to<Scalar> T>
  NestedValues(const T& value) : values_{Scalar(value)} {}
  NestedValues(std::initializer_list<NestedValues> rows);
  NestedValues() : sizes_{0} {}

  const Shape& sizes() const { return sizes_; }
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
