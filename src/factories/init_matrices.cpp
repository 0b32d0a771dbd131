// The initialisers that work on a whole matrix of normals, on the host, and so have no recipe.

#include <cmath>
#include <kindling/factories/factories.hpp>
#include <kindling/factories/init.hpp>

#include "base/fail.hpp"
#include "base/float_mode.hpp"
#include "factories/orthonormal.hpp"
#include "fill/copy.hpp"
#include "random/engine.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling {
namespace detail {
namespace {

void require_real_weights(std::string_view function, const Tensor& tensor) {
  require_strided(function, tensor);
  if (!is_floating_point(tensor.dtype()))
    fail(function, "expected a floating-point dtype, got ", tensor.dtype());
  require_separate_elements(function, tensor);
}

void make_orthogonal(const Tensor& tensor, double gain, const GeneratorOption& options) {
  const std::int64_t rows = tensor.size(0);
  const std::int64_t columns = tensor.numel() / rows;
  const Tensor matrix =
      new_strided("orthogonal_", {rows, columns},
                  rows < columns ? Shape{columns, 1} : Shape{1, rows}, float64, {});
  const DType drawn = tensor.dtype() == float64 ? float64 : float32;
  copy_elements(matrix,
                randn({rows, columns},
                      {.generator = options.generator, .dtype = drawn, .device = tensor.device()}));
  auto* values = matrix.data<double>();
  orthonormalise(values, std::min(rows, columns), std::max(rows, columns));
  in_standard_mode(
      [&] { std::for_each_n(values, rows * columns, [&](double& value) { value *= gain; }); });
  copy_elements(tensor,
                alias(on_host(matrix), tensor.sizes(), row_major_strides(tensor.sizes()), 0));
  ++tensor.impl().storage->version;
}

void make_sparse(const Tensor& tensor, double sparsity, double deviation,
                 const GeneratorOption& options) {
  const std::int64_t rows = tensor.size(0);
  const auto zeros = in_standard_mode(
      [&] { return static_cast<std::int64_t>(std::ceil(sparsity * static_cast<double>(rows))); });
  const Tensor host = new_contiguous("sparse_", tensor.sizes(), tensor.dtype(), {});
  copy_elements(host, init::normal_(tensor, 0, deviation, options));
  const std::int64_t width = host.element_size();
  for (std::int64_t column = 0; column < tensor.size(1); ++column) {
    const Tensor order =
        on_host(randperm(rows, {.generator = options.generator, .device = tensor.device()}));
    for (const std::int64_t row : std::span(order.data<std::int64_t>(), zeros)) {
      std::fill_n(host.impl().data() + (row * tensor.size(1) + column) * width, width,
                  std::byte{0});
    }
  }
  copy_elements(tensor, host);
}

}  // namespace

}  // namespace detail

namespace init {

Tensor orthogonal_(const Tensor& tensor, double gain, const GeneratorOption& options) {
  detail::require_real_weights("orthogonal_", tensor);
  if (tensor.dim() < 2)
    detail::fail("orthogonal_", "expected at least 2 dimensions, got size ", tensor.sizes());
  if (tensor.numel() == 0 || tensor.device().is_meta()) return tensor;
  detail::on_behalf_of("orthogonal_", [&] { detail::make_orthogonal(tensor, gain, options); });
  return tensor;
}

Tensor sparse_(const Tensor& tensor, double sparsity, double std, const GeneratorOption& options) {
  detail::require_real_weights("sparse_", tensor);
  if (tensor.dim() != 2)
    detail::fail("sparse_", "expected 2 dimensions, got size ", tensor.sizes());
  if (!(sparsity >= 0 && sparsity <= 1))
    detail::fail("sparse_", "expected a sparsity in [0, 1], got ", Scalar(sparsity));
  if (tensor.device().is_meta()) return tensor;
  detail::require_ability("sparse_",
                          detail::row_of(options.generator.value_or(default_generator()).engine()),
                          &detail::EngineRow::permutes, "PyTorch's permutations");
  detail::on_behalf_of("sparse_", [&] { detail::make_sparse(tensor, sparsity, std, options); });
  return tensor;
}

}  // namespace init

}  // namespace kindling
