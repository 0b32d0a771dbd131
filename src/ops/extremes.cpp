// min, max and clamp.

#include <kindling/factories/factories.hpp>
#include <kindling/ops/comparisons.hpp>

#include "base/fail.hpp"
#include "ops/order.hpp"
#include "ops/promotion.hpp"
#include "ops/recording.hpp"
#include "ops/reduction.hpp"
#include "tensor/element.hpp"

namespace kindling {
namespace {

using detail::Extreme;

/// Halves each dimension until one element is left. The halves of an odd size share one.
Tensor fold(std::string_view function, Extreme which, const Tensor& x, std::uint64_t dims) {
  Tensor rest = x;
  for (std::int64_t d = 0; d < x.dim(); ++d) {
    while ((dims >> d & 1) != 0 && rest.size(d) > 1) {
      const std::int64_t half = (rest.size(d) + 1) / 2;
      rest = detail::extreme_of(function, which, rest.slice(d, 0, half), rest.slice(d, -half));
    }
  }
  return rest.is_same(x) ? x.clone(contiguous_format) : rest.contiguous();
}

Tensor reduce_to(std::string_view function, const char* name, Extreme which, const Tensor& x,
                 const ReduceOptions& options) {
  const auto reduction = detail::reduction_of(function, x, options);
  if (is_complex(x.dtype())) detail::fail(function, "not defined for ", x.dtype());
  if (reduction.count == 0)
    detail::fail(function, "there is no element to choose in size ", x.sizes());
  const Tensor found = fold(function, which, x.detach(), reduction.dims);
  // Elements that tie share the gradient.
  const auto rule = [found, all = x.detach(), dim = options.dim](const Tensor& g) {
    const Tensor ties = where(eq(found, found), eq(all, found), ne(all, all));
    return g.reshape(found.sizes()) / ties.sum({.dim = dim, .keepdim = true}) * ties;
  };
  return detail::record(found.reshape(reduction.result_sizes).detach(), name,
                        {{x, rule, {x, found}}});
}

}  // namespace

Tensor Tensor::min(const ReduceOptions& options) const {
  return reduce_to("min", options.dim.empty() ? "MinBackward1" : "AminBackward0", Extreme::least,
                   *this, options);
}

Tensor Tensor::max(const ReduceOptions& options) const {
  return reduce_to("max", options.dim.empty() ? "MaxBackward1" : "AmaxBackward0", Extreme::greatest,
                   *this, options);
}

Tensor Tensor::clamp(const std::optional<Scalar>& min, const std::optional<Scalar>& max) const {
  if (!min && !max) detail::fail("clamp", "expected a min, a max or both");
  const Tensor x = detach();
  DType common = dtype();
  for (const auto& bound : {min, max}) {
    if (bound) common = promote_types(common, detail::promote("clamp", x, *bound).dtype);
  }
  if (is_complex(common)) detail::fail("clamp", "not defined for ", common);
  Tensor result = x;
  for (const auto& [bound, which] :
       {std::pair(min, Extreme::greatest), std::pair(max, Extreme::least)}) {
    if (!bound) continue;
    if (is_unsigned(common) && bound->to<double>() < 0)
      detail::fail("clamp", "expected a bound that ", common, " holds, got ", *bound);
    const Tensor limit = detail::on_behalf_of(
        "clamp", [&] { return full({}, *bound, {.dtype = common, .device = Device()}); });
    result = detail::extreme_of("clamp", which, result.to(common), limit);
  }
  const auto rule = [x, min, max](const Tensor& g) {
    const Tensor above = min ? where(gt(x, *min), g, 0) : g;
    return max ? where(lt(x, *max), above, 0) : above;
  };
  return detail::record(result, "ClampBackward1", {{*this, rule, {x}}});
}

}  // namespace kindling
