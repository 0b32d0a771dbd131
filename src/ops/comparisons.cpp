// Comparisons, equal and allclose, and min, max and clamp.

#include <kindling/core/tensor.hpp>
#include <kindling/factories/factories.hpp>
#include <kindling/ops/ops.hpp>
#include <string_view>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"
#include "ops/graph.hpp"
#include "ops/map.hpp"
#include "ops/operands.hpp"

namespace kindling {
namespace {

template <class T>
KOKKOS_FUNCTION auto with_sign(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::int64_t>(x);
  } else {
    return x;
  }
}

template <class T>
KOKKOS_FUNCTION bool is_nan(T x) {
  if constexpr (std::is_integral_v<T>) {
    return false;
  } else {
    return Kokkos::isnan(x);
  }
}

}  // namespace

KINDLING_POINTWISE(Equal, true, true, T(a == b))
KINDLING_POINTWISE(Unequal, true, true, T(a != b))
KINDLING_POINTWISE(Below, true, false, with_sign(a) < with_sign(b))
KINDLING_POINTWISE(AtMost, true, false, with_sign(a) <= with_sign(b))
KINDLING_POINTWISE(Lesser, true, false, with_sign(b) < with_sign(a) || is_nan(b) ? b : a)
KINDLING_POINTWISE(Greater, true, false, with_sign(a) < with_sign(b) || is_nan(b) ? b : a)

namespace {

/// Adding this maps the order of uint64 to that of int64, in which the kernels compare, and back.
constexpr std::uint64_t top_bit = std::uint64_t{1} << 63;

/// A number is first rounded to the common dtype, so that a float16 0.1 equals 0.1.
detail::Promoted comparable(std::string_view function, const Operand& a, const Operand& b) {
  detail::Promoted in = detail::promote(function, a, b);
  for (Tensor* side : {&in.a, &in.b}) {
    if (is_floating_point(real_dtype(in.dtype))) *side = side->detach().to(in.dtype);
    if (in.dtype == uint64) *side = side->to(uint64) + top_bit;
  }
  return in;
}

template <class Function>
Tensor compare(std::string_view function, const Operand& a, const Operand& b) {
  return detail::map<Function>(function, comparable(function, a, b), bool_);
}

}  // namespace

Tensor eq(const Operand& a, const Operand& b) { return compare<Equal>("eq", a, b); }
Tensor ne(const Operand& a, const Operand& b) { return compare<Unequal>("ne", a, b); }
Tensor lt(const Operand& a, const Operand& b) { return compare<Below>("lt", a, b); }
Tensor le(const Operand& a, const Operand& b) { return compare<AtMost>("le", a, b); }
Tensor gt(const Operand& a, const Operand& b) { return compare<Below>("gt", b, a); }
Tensor ge(const Operand& a, const Operand& b) { return compare<AtMost>("ge", b, a); }

namespace {

bool all_true(const Tensor& truths) { return truths.sum().item<std::int64_t>() == truths.numel(); }

}  // namespace

bool equal(const Tensor& a, const Tensor& b) {
  return detail::on_behalf_of("equal",
                              [&] { return a.sizes() == b.sizes() && all_true(eq(a, b)); });
}

bool allclose(const Tensor& a, const Tensor& b, const Tolerance& tolerance) {
  detail::require_strided("allclose", a);
  detail::require_strided("allclose", b);
  if (a.dtype() != b.dtype())
    detail::fail("allclose", "expected one dtype, got ", a.dtype(), " and ", b.dtype());
  if (!(tolerance.rtol >= 0 && tolerance.atol >= 0)) {
    detail::fail("allclose", "expected tolerances that are not negative, got rtol ", tolerance.rtol,
                 " and atol ", tolerance.atol);
  }
  return detail::on_behalf_of("allclose", [&] {
    const NoGradGuard unrecorded;
    const DType real = is_floating_point(real_dtype(a.dtype())) ? a.dtype() : float64;
    const Tensor error = abs(a.to(real) - b.to(real));
    // Of bools, a sum is "or" and a product "and".
    Tensor close = eq(a, b) + le(error, tolerance.atol + abs(b.to(real) * tolerance.rtol)) *
                                  lt(error, std::numeric_limits<double>::infinity());
    if (tolerance.equal_nan) close = close + ne(a, a) * ne(b, b);
    return all_true(close);
  });
}

namespace {

enum class Extreme : std::uint8_t { least, greatest };

/// Gives the lesser or the greater of two tensors' elements, or NaN where either is. It records no
/// gradient.
Tensor extreme_of(std::string_view function, Extreme which, const Tensor& a, const Tensor& b) {
  const detail::Promoted in = comparable(function, a, b);
  const Tensor result = which == Extreme::least ? detail::map<Lesser>(function, in)
                                                : detail::map<Greater>(function, in);
  return in.dtype == uint64 ? result + top_bit : result;
}

/// Halves each dimension until one element is left. The halves of an odd size share one.
Tensor fold(std::string_view function, Extreme which, const Tensor& x, std::uint64_t dims) {
  Tensor rest = x;
  for (std::int64_t d = 0; d < x.dim(); ++d) {
    while ((dims >> d & 1) != 0 && rest.size(d) > 1) {
      const std::int64_t half = (rest.size(d) + 1) / 2;
      rest = extreme_of(function, which, rest.slice(d, 0, half), rest.slice(d, -half));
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
    result = extreme_of("clamp", which, result.to(common), limit);
  }
  const auto rule = [x, min, max](const Tensor& g) {
    const Tensor above = min ? where(gt(x, *min), g, 0) : g;
    return max ? where(lt(x, *max), above, 0) : above;
  };
  return detail::record(result, "ClampBackward1", {{*this, rule, {x}}});
}

}  // namespace kindling
