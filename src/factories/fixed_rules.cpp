// The rules of the factories that draw nothing.

#include <cmath>

#include "base/fail.hpp"
#include "factories/rules.hpp"
#include "factories/value_range.hpp"
#include "recipe/sources.hpp"
#include "tensor/strides.hpp"

namespace kindling::detail::rules {
namespace {

std::int64_t as_int64(const Plan& plan, const Scalar& value) {
  return static_cast<std::int64_t>(checked_cast(plan.function, value, int64).words[0]);
}

double as_double(const Plan& plan, const Scalar& value) {
  return same_bits<double>(checked_cast(plan.function, value, float64).words[0]);
}

/// The value once it has been rounded to the plan's dtype.
ComplexParts<double> as_held(const Plan& plan, const Scalar& value) {
  const RawElement held = checked_cast(plan.function, value, plan.dtype);
  return same_bits<ComplexParts<double>>(cast_scalar(load_scalar(plan.dtype, &held), complex128));
}

/// Exact, where doubles would lose the difference between large bounds.
std::uint64_t whole_step_count(std::int64_t start, std::int64_t end, std::int64_t step) {
  const auto distance = [](std::int64_t a, std::int64_t b) {
    return static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b));
  };
  return start == end ? 0 : (distance(start, end) - 1) / distance(step, 0) + 1;
}

/// Finite for finite ends, even where their difference is not.
double step_between(double start, double end, std::int64_t steps) {
  const auto gaps = static_cast<double>(steps - 1);
  if (std::isfinite(end - start) || !std::isfinite(start) || !std::isfinite(end))
    return (end - start) / gaps;
  return steps == 2 ? 0 : end / gaps - start / gaps;
}

}  // namespace

void require_dtype(const Plan& plan, bool supported, std::string_view wanted) {
  if (!supported) fail(plan.function, "expected ", wanted, ", got dtype ", plan.dtype);
}

void zeros(Plan& plan) { plan.source = constant_source({}); }
void ones(Plan& plan) { plan.source = constant_source({cast_scalar(1, plan.dtype)}); }
void empty(Plan& plan) { plan.source = constant_source({.unspecified = true}); }

void full(Plan& plan) {
  plan.source = constant_source({checked_cast(plan.function, plan.arguments[0], plan.dtype)});
}

void arange(Plan& plan) {
  require_dtype(plan,
                plan.dtype != bool_ && !is_wide_unsigned(plan.dtype) && !is_complex(plan.dtype),
                "a floating-point dtype, a signed one or uint8");
  const Arguments& given = plan.arguments;
  const double start = as_double(plan, given[0]);
  const double end = as_double(plan, given[1]);
  const double step = as_double(plan, given[2]);
  if (!(step > 0 || step < 0)) fail(plan.function, "expected a step other than 0, got ", given[2]);
  if (!std::isfinite(start) || !std::isfinite(end)) {
    fail(plan.function, "expected finite bounds, got ", given[0], " and ", given[1]);
  }
  const bool exact = plan.dtype == int64 && given[0].is_integral() && given[1].is_integral() &&
                     given[2].is_integral();
  const auto before = [&](int a, int b) {
    return exact ? as_int64(plan, given[a]) < as_int64(plan, given[b])
                 : as_double(plan, given[a]) < as_double(plan, given[b]);
  };
  if (step > 0 ? before(1, 0) : before(0, 1)) {
    fail(plan.function, "a step of ", given[2], " does not lead from ", given[0], " to ", given[1]);
  }
  const std::uint64_t count =
      exact ? whole_step_count(as_int64(plan, given[0]), as_int64(plan, given[1]),
                               as_int64(plan, given[2]))
            : convert<std::uint64_t>(std::ceil((end - start) / step));
  if (count > INT64_MAX) {
    fail(plan.function, "expected fewer than 2^63 elements, but ", given[0], " to ", given[1],
         " by ", given[2], " overflows that");
  }
  plan.sizes = {count};
  if (is_integer(plan.dtype)) {
    plan.source = steps_source(IntegerSteps{as_int64(plan, given[0]), as_int64(plan, given[2])});
  } else {
    if (count > 0) {
      require_dtype_holds(plan, start);
      if (count > 1) require_dtype_holds(plan, start + step * static_cast<double>(count - 1));
    }
    plan.source = steps_source(RealSteps{{start, 0}, {step, 0}});
  }
}

void linspace(Plan& plan) {
  const std::int64_t steps = as_int64(plan, plan.arguments[2]);
  if (steps < 0) fail(plan.function, "expected steps that are not negative, got ", steps);
  if (plan.arguments[0].is_complex() || plan.arguments[1].is_complex()) {
    require_dtype(plan, is_complex(plan.dtype), "a complex dtype for complex bounds");
  }
  plan.sizes = {steps};
  if (steps <= 1) {
    plan.source = constant_source(
        {steps == 0 ? RawElement{} : checked_cast(plan.function, plan.arguments[0], plan.dtype)});
    return;
  }
  require_dtype(plan, plan.dtype != bool_ && !is_wide_unsigned(plan.dtype),
                "a floating-point, complex or signed dtype, or uint8");
  const auto start = as_held(plan, plan.arguments[0]);
  const auto end = as_held(plan, plan.arguments[1]);
  const RealSteps real{
      start,
      {step_between(start.re, end.re, steps), step_between(start.im, end.im, steps)},
      end,
      steps / 2,
      steps - 1};
  if (plan.dtype != int64) {
    plan.source = steps_source(real);
    return;
  }
  const std::int64_t first = as_int64(plan, plan.arguments[0]);
  const std::int64_t last = as_int64(plan, plan.arguments[1]);
  plan.source = steps_source(BoundedSteps{real, std::min(first, last), std::max(first, last)});
}

void logspace(Plan& plan) {
  const Arguments& given = plan.arguments;
  const std::int64_t steps = as_int64(plan, given[2]);
  if (steps < 0) fail(plan.function, "expected steps that are not negative, got ", steps);
  require_dtype(plan, steps <= 1 || (plan.dtype != bool_ && !is_wide_unsigned(plan.dtype)),
                "a floating-point, complex or signed dtype, or uint8");
  const double base = as_double(plan, given[3]);
  if (!(base > 0 && std::isfinite(base)))
    fail(plan.function, "expected a base that is positive and finite, got ", given[3]);
  if (given[0].is_complex() || given[1].is_complex())
    fail(plan.function, "expected real bounds, got ", given[0], " and ", given[1]);
  const auto bound = [&](int p) {
    return steps <= 1 ? as_double(plan, given[p]) : as_held(plan, given[p]).re;
  };
  if (!std::isfinite(bound(0)) || !std::isfinite(bound(1)))
    fail(plan.function, "expected finite bounds, got ", given[0], " and ", given[1]);
  plan.sizes = {steps};
  for (int end = 0; end < std::min<std::int64_t>(steps, 2); ++end)
    require_dtype_holds(plan, std::pow(base, bound(end)));
  // PyTorch subtracts the bounds in the dtype.
  const double span = bound(1) - bound(0);
  const double held_span = is_floating_point(plan.dtype) ? round_to(plan.dtype, span) : span;
  const double step = steps <= 1                 ? 0
                      : std::isfinite(held_span) ? held_span / static_cast<double>(steps - 1)
                                                 : step_between(bound(0), bound(1), steps);
  plan.source = powers_source(
      base,
      {{bound(0), 0}, {step, 0}, {bound(1), 0}, std::max<std::int64_t>(steps / 2, 1), steps - 1});
}

void eye(Plan& plan) {
  require_dtype(plan, !is_wide_unsigned(plan.dtype), "no unsigned dtype but uint8");
  plan.sizes = {as_int64(plan, plan.arguments[0]), as_int64(plan, plan.arguments[1])};
  plan.source = identity_source();
}

}  // namespace kindling::detail::rules
