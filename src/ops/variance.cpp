// var and std.

#include <kindling/ops/comparisons.hpp>

#include "base/fail.hpp"
#include "fill/copy.hpp"
#include "ops/promotion.hpp"
#include "ops/recording.hpp"
#include "ops/reduction.hpp"
#include "tensor/strides.hpp"

namespace kindling {
namespace {

/// In a new tensor of doubles.
Tensor deviations(const Tensor& x, const Shape& dim) {
  Tensor wide = detail::copy_as(x, detail::preserved_strides(x.sizes(), x.strides()),
                                is_complex(x.dtype()) ? complex128 : float64, {x.device()});
  wide -= wide.mean({.dim = dim, .keepdim = true});
  return wide;
}

Tensor spread_of(std::string_view function, bool root, const Tensor& x,
                 const VarianceOptions& options) {
  const auto reduction = detail::reduction_of(function, x, {options.dim, options.keepdim});
  if (detail::category(x.dtype()) < detail::Category::real)
    detail::fail(function, "expected a floating-point or complex dtype, got ", x.dtype());
  const double freedom = std::max(0.0, static_cast<double>(reduction.count) - options.correction);
  Tensor squares = deviations(x, options.dim);
  if (is_complex(x.dtype())) squares = squares.abs();
  squares *= squares;
  const Tensor variance = squares.sum({.dim = options.dim, .keepdim = true}) / freedom;
  const Tensor wide = root ? variance.sqrt() : variance;
  const auto rule = [=, all = x.detach(), dim = options.dim](const Tensor& g) {
    const Tensor outer = g.reshape(wide.sizes());
    return deviations(all, dim) * (root ? where(eq(wide, 0), 0, outer / wide) : 2 * outer) /
           freedom;
  };
  return detail::record(wide.to(real_dtype(x.dtype())).reshape(reduction.result_sizes).detach(),
                        root ? "StdBackward0" : "VarBackward0", {{x, rule, {x, wide}}});
}

}  // namespace

Tensor Tensor::var(const VarianceOptions& options) const {
  return spread_of("var", false, *this, options);
}

Tensor Tensor::std(const VarianceOptions& options) const {
  return spread_of("std", true, *this, options);
}

}  // namespace kindling
