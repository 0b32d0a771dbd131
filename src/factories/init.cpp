// The initialisers of torch.nn.init. Most are a factory's values in place. orthogonal_ and sparse_
// work on a whole matrix on the host, and so have no recipe.

#include <cmath>
#include <cstdint>
#include <kindling/factories/factories.hpp>
#include <kindling/factories/init.hpp>
#include <numbers>
#include <numeric>

#include "backend/memory.hpp"
#include "backend/threads.hpp"
#include "core/error.hpp"
#include "core/float_mode.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"
#include "factories/build.hpp"
#include "factories/rules.hpp"
#include "loops/copy.hpp"
#include "random/engine.hpp"

namespace kindling {
namespace detail {
namespace {

struct Fans {
  double in;
  double out;
};

Fans fans_of(const Plan& plan) {
  if (plan.sizes.size() < 2)
    fail(plan.function, "expected at least 2 dimensions, got size ", plan.sizes);
  const std::int64_t count = product(plan.sizes);
  if (count == 0) return {1, 1};
  const std::int64_t in = count / plan.sizes[0];
  const std::int64_t out = count / plan.sizes[1];
  return {static_cast<double>(in), static_cast<double>(out)};
}

double xavier_deviation(const Plan& plan) {
  const Fans fans = fans_of(plan);
  return real_argument(plan, 0) * std::sqrt(2 / (fans.in + fans.out));
}

double kaiming_deviation(const Plan& plan) {
  const Fans fans = fans_of(plan);
  const auto mode = static_cast<FanMode>(plan.arguments[1].to<int>());
  const auto nonlinearity = static_cast<Nonlinearity>(plan.arguments[2].to<int>());
  return init::calculate_gain(nonlinearity, real_argument(plan, 0)) /
         std::sqrt(mode == FanMode::fan_in ? fans.in : fans.out);
}

template <double (*DeviationOf)(const Plan&)>
void uniform_weights_rule(Plan& plan) {
  const double bound = std::numbers::sqrt3 * DeviationOf(plan);
  draw_uniforms(plan, -bound, bound);
}

template <double (*DeviationOf)(const Plan&)>
void normal_weights_rule(Plan& plan) {
  draw_normals(plan, 0, DeviationOf(plan));
}

constexpr std::string_view fan_modes[] = {"fan_in", "fan_out"};
constexpr std::string_view nonlinearities[] = {"linear", "sigmoid",    "tanh",
                                               "relu",   "leaky_relu", "selu"};
constexpr std::string_view linear_layers[] = {
    "conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d"};

}  // namespace

std::vector<Factory> init_factories() {
  const std::vector<Parameter> xavier{{"gain", Parameter::Kind::real, 1.0}};
  const Arguments usual = arguments_of(Kaiming{});
  const std::vector<Parameter> kaiming{
      {"a", Parameter::Kind::real, usual[0]},
      {"mode", Parameter::Kind::choice, usual[1], false, fan_modes},
      {"nonlinearity", Parameter::Kind::choice, usual[2], false, nonlinearities, linear_layers}};
  return {
      {.name = "xavier_uniform",
       .summary = "Glorot's uniform weights",
       .parameters = xavier,
       .rule = uniform_weights_rule<xavier_deviation>,
       .random = true},
      {.name = "xavier_normal",
       .summary = "Glorot's normal weights",
       .parameters = xavier,
       .rule = normal_weights_rule<xavier_deviation>,
       .random = true},
      {.name = "kaiming_uniform",
       .summary = "He's uniform weights",
       .parameters = kaiming,
       .rule = uniform_weights_rule<kaiming_deviation>,
       .random = true},
      {.name = "kaiming_normal",
       .summary = "He's normal weights",
       .parameters = kaiming,
       .rule = normal_weights_rule<kaiming_deviation>,
       .random = true},
  };
}

namespace {

/// It keeps several partial sums, which a compiler can vectorise without changing their order.
double inner_product_of(const double* a, const double* b, std::int64_t length) {
  constexpr int parts = 16;
  double sums[parts] = {};
  const std::int64_t whole = length - length % parts;
  for (std::int64_t i = 0; i < whole; i += parts) {
    for (int p = 0; p < parts; ++p) sums[p] += a[i + p] * b[i + p];
  }
  return std::inner_product(a + whole, a + length, b + whole,
                            std::accumulate(sums, sums + parts, 0.0));
}

/// Removes from a vector, in turn, its part along each of the unit vectors [units, end).
void project_out(const double* units, const double* end, std::int64_t length, double* vector) {
  for (; units < end; units += length) {
    const double along = inner_product_of(units, vector, length);
    for (std::int64_t i = 0; i < length; ++i) vector[i] -= along * units[i];
  }
}

/// Returns false if the vector is zero.
bool normalise(double* vector, std::int64_t length) {
  const double norm = std::sqrt(inner_product_of(vector, vector, length));
  for (std::int64_t i = 0; norm > 0 && i < length; ++i) vector[i] /= norm;
  return norm > 0;
}

/// Modified Gram-Schmidt, with every sum in a fixed order.
void sweep(double* vectors, std::int64_t count, std::int64_t length) {
  // This many finished vectors stay in cache while they are projected out of each later one.
  constexpr std::int64_t panel = 16;
  for (std::int64_t first = 0; first < count; first += panel) {
    double* const start = vectors + first * length;
    double* const end = vectors + std::min(first + panel, count) * length;
    for (double* vector = start; vector < end; vector += length) {
      project_out(start, vector, length, vector);
      // A vector that depended on the earlier ones is replaced by a coordinate axis that does not.
      for (std::int64_t axis = 0; !normalise(vector, length); ++axis) {
        vector[axis] = 1;
        project_out(vectors, vector, length, vector);
      }
    }
    const std::int64_t later = std::max<std::int64_t>(count - first - panel, 0);
    parallel_ranges({"orthogonal"}, {{}, later, later * length * 8},
                    [&](std::int64_t begin, std::int64_t stop) {
                      for (std::int64_t v = begin; v < stop; ++v)
                        project_out(start, end, length, end + v * length);
                    });
  }
}

/// Replaces `count` consecutive vectors of `length` by the Q of their QR factorisation in which R
/// has a positive diagonal. `count` is at most `length`.
void orthonormalise(double* vectors, std::int64_t count, std::int64_t length) {
  // One sweep leaves an error in proportion to the condition number, and the second removes it.
  in_standard_mode([&] {
    sweep(vectors, count, length);
    sweep(vectors, count, length);
  });
}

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

}  // namespace init
}  // namespace kindling
