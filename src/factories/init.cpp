#include <cmath>
#include <kindling/autograd/grad_mode.hpp>
#include <kindling/factories/init.hpp>

#include "factories/build.hpp"

namespace kindling::init {
namespace {

Tensor initialise(const Tensor& tensor, std::string_view factory,
                  const detail::Arguments& arguments, const GeneratorOption& options = {}) {
  detail::overwrite(tensor, factory, arguments, options);
  return tensor;
}

}  // namespace

Tensor zeros_(const Tensor& tensor) { return initialise(tensor, "zeros", {}); }
Tensor ones_(const Tensor& tensor) { return initialise(tensor, "ones", {}); }

Tensor constant_(const Tensor& tensor, const Scalar& value) {
  return initialise(tensor, "full", {value});
}

Tensor uniform_(const Tensor& tensor, double a, double b, const GeneratorOption& options) {
  return initialise(tensor, "uniform", {a, b}, options);
}

Tensor normal_(const Tensor& tensor, double mean, double std, const GeneratorOption& options) {
  return initialise(tensor, "normal", {mean, std}, options);
}

Tensor trunc_normal_(const Tensor& tensor, double mean, double std, double a, double b,
                     const GeneratorOption& options) {
  return initialise(tensor, "trunc_normal", {mean, std, a, b}, options);
}

Tensor xavier_uniform_(const Tensor& tensor, double gain, const GeneratorOption& options) {
  return initialise(tensor, "xavier_uniform", {gain}, options);
}

Tensor xavier_normal_(const Tensor& tensor, double gain, const GeneratorOption& options) {
  return initialise(tensor, "xavier_normal", {gain}, options);
}

Tensor kaiming_uniform_(const Tensor& tensor, const Kaiming& arguments,
                        const GeneratorOption& options) {
  return initialise(tensor, "kaiming_uniform", detail::arguments_of(arguments), options);
}

Tensor kaiming_normal_(const Tensor& tensor, const Kaiming& arguments,
                       const GeneratorOption& options) {
  return initialise(tensor, "kaiming_normal", detail::arguments_of(arguments), options);
}

double calculate_gain(Nonlinearity nonlinearity, double negative_slope) {
  switch (nonlinearity) {
    case Nonlinearity::tanh:
      return 5.0 / 3;
    case Nonlinearity::relu:
      return std::sqrt(2.0);
    case Nonlinearity::leaky_relu:
      return std::sqrt(2 / (1 + negative_slope * negative_slope));
    case Nonlinearity::selu:
      return 0.75;
    default:
      return 1;
  }
}

}  // namespace kindling::init
