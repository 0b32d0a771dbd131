// All factories, for tensors and for recipes.

#pragma once

#include <concepts>
#include <initializer_list>
#include <kindling/factories/call.hpp>
#include <vector>

// Braces cannot follow a parameter pack, so each number of sizes needs an overload.
#define KINDLING_SIZE std::integral auto
#define KINDLING_OVERLOAD(name, Keywords, sizes, ...)               \
  KINDLING_RESULT name(__VA_ARGS__, const Keywords& options = {}) { \
    return name(detail::shape_of sizes, options);                   \
  }
#define KINDLING_SEPARATE_SIZES(name, Keywords)                                                   \
  KINDLING_OVERLOAD(name, Keywords, (a), KINDLING_SIZE a)                                         \
  KINDLING_OVERLOAD(name, Keywords, (a, b), KINDLING_SIZE a, KINDLING_SIZE b)                     \
  KINDLING_OVERLOAD(name, Keywords, (a, b, c), KINDLING_SIZE a, KINDLING_SIZE b, KINDLING_SIZE c) \
  KINDLING_OVERLOAD(name, Keywords, (a, b, c, d), KINDLING_SIZE a, KINDLING_SIZE b,               \
                    KINDLING_SIZE c, KINDLING_SIZE d)                                             \
  KINDLING_OVERLOAD(name, Keywords, (a, b, c, d, e), KINDLING_SIZE a, KINDLING_SIZE b,            \
                    KINDLING_SIZE c, KINDLING_SIZE d, KINDLING_SIZE e)                            \
  KINDLING_OVERLOAD(name, Keywords, (a, b, c, d, e, f), KINDLING_SIZE a, KINDLING_SIZE b,         \
                    KINDLING_SIZE c, KINDLING_SIZE d, KINDLING_SIZE e, KINDLING_SIZE f)           \
  KINDLING_OVERLOAD(name, Keywords, (a, b, c, d, e, f, g), KINDLING_SIZE a, KINDLING_SIZE b,      \
                    KINDLING_SIZE c, KINDLING_SIZE d, KINDLING_SIZE e, KINDLING_SIZE f,           \
                    KINDLING_SIZE g)                                                              \
  KINDLING_OVERLOAD(name, Keywords, (a, b, c, d, e, f, g, h), KINDLING_SIZE a, KINDLING_SIZE b,   \
                    KINDLING_SIZE c, KINDLING_SIZE d, KINDLING_SIZE e, KINDLING_SIZE f,           \
                    KINDLING_SIZE g, KINDLING_SIZE h)

namespace kindling {
namespace detail {

Shape shape_of(std::integral auto... sizes) { return Shape{sizes...}; }

}  // namespace detail

#define KINDLING_RESULT Tensor
#define KINDLING_INPUT Tensor
#include <kindling/factories/factories.inc>
#undef KINDLING_RESULT
#undef KINDLING_INPUT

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

// These take their call from the generator, and make no values yet.
namespace recipe {

#define KINDLING_RESULT Recipe
#define KINDLING_INPUT Prototype
#include <kindling/factories/factories.inc>
#undef KINDLING_RESULT
#undef KINDLING_INPUT

/// Ones with a probability that varies, of the size of that tensor or recipe.
inline Recipe bernoulli(const NumberOrTensor& p, const RandomOptions& options = {}) {
  return detail::build(detail::call_with_tensors("bernoulli", {p}), options);
}

/// Poisson counts of this mean, of the size of that recipe.
inline Recipe poisson(const Recipe& rate, const RandomOptions& options = {}) {
  return detail::build(detail::call_with_tensors("poisson", {rate}), options);
}

}  // namespace recipe
}  // namespace kindling

#undef KINDLING_SEPARATE_SIZES
#undef KINDLING_OVERLOAD
#undef KINDLING_SIZE
