// bernoulli of a tensor of probabilities, which has no recipe.

#include <kindling/factories/factories.hpp>

#include "base/fail.hpp"
#include "fill/copy.hpp"
#include "fill/each_element.hpp"
#include "random/engine.hpp"
#include "tensor/element.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling {
namespace detail {
namespace {

struct FlagImpossible {
  const double* chances;
  std::int32_t* flag;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    if (!(chances[at[0]] >= 0 && chances[at[0]] <= 1)) Kokkos::atomic_store(flag, 1);
  }
};

struct MarkBelow {
  void* result;
  DType dtype;
  const double* uniforms;
  const double* chances;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    store_as(dtype, result, at[0], uniforms[at[1]] < chances[at[1]]);
  }
};

bool all_are_probabilities(const Tensor& chances) {
  if (chances.device().is_meta()) return true;
  const Tensor flag = zeros({}, {.dtype = int32, .device = chances.device()});
  for_each_element(executor_for(chances.device()), "kindling::bernoulli::check",
                   Walk<1>(chances.sizes(), {&chances.strides()}),
                   FlagImpossible{chances.data<double>(), flag.data<std::int32_t>()});
  return !flag.item<bool>();
}

void mark_where_below(const Tensor& uniforms, const Tensor& chances, const Tensor& result) {
  if (result.device().is_meta()) return;
  const Tensor wide = uniforms.to(float64);
  for_each_element(
      executor_for(result.device()), "kindling::bernoulli::compare",
      Walk<2>(result.sizes(), {&result.strides(), &chances.strides()}),
      MarkBelow{result.data_ptr(), result.dtype(), wide.data<double>(), chances.data<double>()});
}

Tensor draw_bernoulli(const Tensor& p, const BernoulliOptions& options) {
  require_strided("bernoulli", p);
  if (!is_floating_point(p.dtype())) {
    fail("bernoulli", "expected floating-point probabilities, got ", p.dtype());
  }
  const Tensor chances = copy_as(p, row_major_strides(p.sizes()), float64, {p.device()});
  if (!all_are_probabilities(chances)) fail("bernoulli", "expected every p in [0, 1]");
  if (options.out) {
    require_strided("bernoulli", *options.out);
    if (options.out->sizes() == p.sizes()) require_separate_elements("bernoulli", *options.out);
  }
  const DType dtype = options.out ? options.out->dtype() : p.dtype();
  Tensor result = empty(p.sizes(), {.out = options.out, .dtype = dtype, .device = p.device()});
  const Engine engine = options.generator.value_or(default_generator()).engine();
  const bool narrow = row_of(engine).narrow_bernoulli && p.dtype() != float64;
  const Tensor uniforms = rand(
      p.sizes(),
      {.generator = options.generator, .dtype = narrow ? float32 : float64, .device = p.device()});
  mark_where_below(uniforms, chances, result);
  return result;
}

}  // namespace
}  // namespace detail

Tensor bernoulli(const Tensor& p, const BernoulliOptions& options) {
  return detail::on_behalf_of("bernoulli", [&] { return detail::draw_bernoulli(p, options); });
}

}  // namespace kindling
