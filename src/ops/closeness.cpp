// equal and allclose.

#include <kindling/ops/comparisons.hpp>
#include <kindling/tensor/grad_mode.hpp>

#include "base/fail.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling {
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

}  // namespace kindling
