// Checks a call's dtype and arguments, and whether the dtype can hold the values.

#include "factories/rules.hpp"

#include <cmath>

#include "core/dtype.hpp"
#include "core/error.hpp"

namespace kindling::detail {

void require_dtype(const Plan& plan, bool supported, std::string_view wanted) {
  if (!supported) fail(plan.function, "expected ", wanted, ", got dtype ", plan.dtype);
}

std::int64_t integer_argument(const Plan& plan, int index) {
  return static_cast<std::int64_t>(
      checked_cast(plan.function, plan.arguments[index], int64).words[0]);
}

bool holds_integer(DType dtype, std::int64_t value) {
  if (is_floating_point(dtype))
    return std::abs(static_cast<double>(value)) <= largest_finite(dtype);
  const RawElement held = cast_scalar(value, dtype);
  return load_scalar(dtype, &held) ==
         (dtype == bool_ && value >> 1 == 0 ? Scalar(value == 1) : Scalar(value));
}

Distribution real_distribution(const Plan& plan, Distribution::Kind kind) {
  require_dtype(plan, is_floating_point(real_dtype(plan.dtype)),
                "a floating-point or complex dtype");
  return {.kind = kind, .dtype = real_dtype(plan.dtype)};
}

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
