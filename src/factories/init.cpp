// The initialisers that are a factory's values in place.

#include <cmath>
#include <kindling/factories/init.hpp>
#include <numbers>

#include "base/fail.hpp"
#include "base/float_mode.hpp"
#include "factories/build.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::init {
namespace {

Tensor initialise(std::string_view function, const Tensor& tensor, std::string_view factory,
                  const detail::Arguments& arguments, const GeneratorOption& options = {}) {
  detail::overwrite(function, tensor, factory, arguments, options);
  return tensor;
}

}  // namespace

Tensor zeros_(const Tensor& tensor) { return initialise("zeros_", tensor, "zeros", {}); }
Tensor ones_(const Tensor& tensor) { return initialise("ones_", tensor, "ones", {}); }

Tensor constant_(const Tensor& tensor, const Scalar& value) {
  return initialise("constant_", tensor, "full", {value});
}

Tensor uniform_(const Tensor& tensor, double a, double b, const GeneratorOption& options) {
  return initialise("uniform_", tensor, "uniform", {a, b}, options);
}

Tensor normal_(const Tensor& tensor, double mean, double std, const GeneratorOption& options) {
  return initialise("normal_", tensor, "normal", {mean, std}, options);
}

Tensor trunc_normal_(const Tensor& tensor, double mean, double std, double a, double b,
                     const GeneratorOption& options) {
  return initialise("trunc_normal_", tensor, "trunc_normal", {mean, std, a, b}, options);
}

Tensor xavier_uniform_(const Tensor& tensor, double gain, const GeneratorOption& options) {
  return initialise("xavier_uniform_", tensor, "xavier_uniform", {gain}, options);
}

Tensor xavier_normal_(const Tensor& tensor, double gain, const GeneratorOption& options) {
  return initialise("xavier_normal_", tensor, "xavier_normal", {gain}, options);
}

Tensor kaiming_uniform_(const Tensor& tensor, const Kaiming& arguments,
                        const GeneratorOption& options) {
  return initialise("kaiming_uniform_", tensor, "kaiming_uniform", detail::arguments_of(arguments),
                    options);
}

Tensor kaiming_normal_(const Tensor& tensor, const Kaiming& arguments,
                       const GeneratorOption& options) {
  return initialise("kaiming_normal_", tensor, "kaiming_normal", detail::arguments_of(arguments),
                    options);
}

Tensor eye_(const Tensor& tensor) {
  detail::require_strided("eye_", tensor);
  if (tensor.dim() != 2) detail::fail("eye_", "expected 2 dimensions, got size ", tensor.sizes());
  return initialise("eye_", tensor, "eye", {tensor.size(0), tensor.size(1)});
}

Tensor dirac_(const Tensor& tensor, std::int64_t groups) {
  detail::require_strided("dirac_", tensor);
  if (tensor.dim() < 3 || tensor.dim() > 5)
    detail::fail("dirac_", "expected 3 to 5 dimensions, got size ", tensor.sizes());
  if (groups < 1 || tensor.size(0) % groups != 0) {
    detail::fail("dirac_", "expected groups that divide the first of size ", tensor.sizes(),
                 ", got ", groups);
  }
  detail::require_separate_elements("dirac_", tensor);
  initialise("dirac_", tensor, "zeros", {});
  if (tensor.numel() == 0) return tensor;
  const std::int64_t per_group = tensor.size(0) / groups;
  std::int64_t centre = tensor.storage_offset();
  for (std::int64_t d = 2; d < tensor.dim(); ++d) centre += tensor.size(d) / 2 * tensor.stride(d);
  const Tensor diagonals =
      detail::alias(tensor, {groups, std::min(per_group, tensor.size(1))},
                    {per_group * tensor.stride(0), tensor.stride(0) + tensor.stride(1)}, centre);
  initialise("dirac_", diagonals, "ones", {});
  return tensor;
}

double calculate_gain(Nonlinearity nonlinearity, double negative_slope) {
  switch (nonlinearity) {
    case Nonlinearity::tanh:
      return 5.0 / 3;
    case Nonlinearity::relu:
      return std::numbers::sqrt2;
    case Nonlinearity::leaky_relu:
      return detail::in_standard_mode(
          [&] { return std::sqrt(2 / (1 + negative_slope * negative_slope)); });
    case Nonlinearity::selu:
      return 0.75;
    default:
      return 1;
  }
}

}  // namespace kindling::init
