// Compares a call's values, or the tails of their distribution, with the range of its dtype.

#include "factories/value_range.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "tensor/element.hpp"

namespace kindling::detail {

ValueRange range_of(DType dtype, bool positive) {
  const double largest = largest_finite(dtype);
  return {positive ? least_positive(dtype) : -largest, largest};
}

void require_dtype_holds_draws(const Plan& plan, bool positive) {
  constexpr double tolerated_chance = 0.01;
  const DType dtype = real_dtype(plan.dtype);
  if (plan.from_file || !is_floating_point(dtype)) return;
  const ValueRange held = range_of(dtype, positive);
  const auto expected_in = [&](double from, double to) {
    return plan.source->fraction_in({from, to, false}).value() * static_cast<double>(plan.reals());
  };
  const double above = expected_in(held.greatest, INFINITY);
  const double below = expected_in(-INFINITY, held.least);
  if (!(above + below > tolerated_chance)) return;
  const double outside = above + below;
  fail(plan.function, plan.dtype, " cannot hold the values: ",
       outside < 1 ? concat("in about ", std::round(100 * outside), " of 100 such tensors, one")
                   : concat("about ", std::llround(outside), " of the ", plan.reals()),
       " would lie outside [", held.least, ", ", held.greatest, ']');
}

void require_dtype_holds(const Plan& plan, double value) {
  if (plan.from_file || plan.dtype == bool_) return;
  const int bits =
      8 * static_cast<int>(element_size(plan.dtype)) - (is_unsigned(plan.dtype) ? 0 : 1);
  const bool holds = is_integer(plan.dtype)
                         ? value < std::ldexp(1.0, bits)
                         : std::isfinite(round_to(real_dtype(plan.dtype), value));
  if (!holds) fail(plan.function, plan.dtype, " cannot hold the values, which reach ", value);
}

}  // namespace kindling::detail
