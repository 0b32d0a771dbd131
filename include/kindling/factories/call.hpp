// For the library's own use: a call of a factory as data, which each public function hands on.

#pragma once

#include <array>
#include <kindling/factories/recipe.hpp>
#include <string_view>

namespace kindling::detail {

/// A factory's parameters, in the order of its row in the catalog.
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

}  // namespace kindling::detail
