// bernoulli of a tensor of probabilities, which has no recipe.

#include <kindling/factories/factories.hpp>

#include <atomic>

#include "backend/vectorised.hpp"
#include "base/fail.hpp"
#include "factories/refill.hpp"
#include "factories/rules.hpp"
#include "fill/copy.hpp"
#include "fill/each_element.hpp"
#include "fill/map_panels.hpp"
#include "random/engine.hpp"
#include "tensor/element.hpp"
#include "tensor/strides.hpp"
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

/// Row-major, in a dtype that holds each exactly. A copy, if the result could overwrite them.
Tensor chances_of(const Tensor& p, bool may_be_overwritten) {
  const DType dtype = p.device().is_cpu() && p.dtype() != float64 ? float32 : float64;
  if (p.dtype() == dtype && p.is_contiguous() && !may_be_overwritten) return p;
  return copy_as(p, row_major_strides(p.sizes()), dtype, {p.device()});
}

template <class Real>
bool all_are_probabilities_on_host(const Real* chances, std::int64_t count) {
  std::atomic<bool> all = true;
  split_among_threads({}, "kindling::bernoulli::check", count, count * sizeof(Real),
                      [&](std::int64_t begin, std::int64_t end) {
                        vectorised([=, found = &all] {
                          int outside = 0;
                          for (std::int64_t i = begin; i < end; ++i)
                            outside |= static_cast<int>(!(chances[i] >= 0)) |
                                       static_cast<int>(chances[i] > 1);
                          if (outside != 0) *found = false;
                        });
                      });
  return all;
}

void mark_on_host(void* result, const void* uniforms, const void* chances, std::int64_t count) {
  for_each_lane(count, [=](std::int64_t i) {
    static_cast<float*>(result)[i] =
        static_cast<const double*>(uniforms)[i] < static_cast<const double*>(chances)[i] ? 1 : 0;
  });
}

bool all_are_probabilities(const Tensor& chances) {
  if (chances.device().is_meta()) return true;
  if (chances.device().is_cpu()) {
    return chances.dtype() == float32
               ? all_are_probabilities_on_host(chances.data<float>(), chances.numel())
               : all_are_probabilities_on_host(chances.data<double>(), chances.numel());
  }
  const Tensor flag = zeros({}, {.dtype = int32, .device = chances.device()});
  for_each_element(executor_for(chances.device()), "kindling::bernoulli::check",
                   Walk<1>(chances.sizes(), {&chances.strides()}),
                   FlagImpossible{chances.data<double>(), flag.data<std::int32_t>()});
  return !flag.item<bool>();
}

void mark_where_below(const Tensor& uniforms, const Tensor& chances, const Tensor& result) {
  if (result.device().is_meta()) return;
  if (result.device().is_cpu()) {
    return map_panels("kindling::bernoulli::compare", {result, float32}, {uniforms, float64},
                      {chances, float64}, [](auto... arguments) { mark_on_host(arguments...); });
  }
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
  checked_bytes("bernoulli", p.sizes(), float64);
  const Tensor chances = chances_of(p, options.out.has_value());
  if (!all_are_probabilities(chances)) fail("bernoulli", "expected every p in [0, 1]");
  if (options.out) {
    require_strided("bernoulli", *options.out);
    if (options.out->sizes() == p.sizes()) require_separate_elements("bernoulli", *options.out);
  }
  const DType dtype = options.out ? options.out->dtype() : p.dtype();
  Tensor result = empty(p.sizes(), {.out = options.out, .dtype = dtype, .device = p.device()});
  const Engine engine = options.generator.value_or(default_generator()).engine();
  const bool narrow = row_of(engine).narrow_bernoulli && p.dtype() != float64;
  const Tensor uniforms = new_contiguous("bernoulli", p.sizes(), narrow ? float32 : float64,
                                         {.device = p.device(), .reuses_pages = true});
  static const Factory units{.name = "bernoulli", .rule = rules::units_for_chances, .random = true};
  Plan plan = make_plan(units, {"bernoulli", p.sizes()}, uniforms.dtype(), strided, {});
  refill(uniforms, plan, options.generator);
  mark_where_below(uniforms, chances, result);
  return result;
}

}  // namespace
}  // namespace detail

Tensor bernoulli(const Tensor& p, const BernoulliOptions& options) {
  return detail::on_behalf_of("bernoulli", [&] { return detail::draw_bernoulli(p, options); });
}

}  // namespace kindling
