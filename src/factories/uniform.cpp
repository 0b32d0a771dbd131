// rand, uniform, randint and bernoulli.
// Their kernels are those of the generator's engine, in random/.

#include <bit>
#include <cmath>

#include "core/error.hpp"
#include "factories/rules.hpp"
#include "factories/varying.hpp"

namespace kindling::detail {
namespace {

/// The distance between a floating-point dtype's values around this integer.
std::int64_t spacing_at(std::int64_t value, DType dtype) {
  const auto bits = static_cast<std::uint64_t>(value);
  const auto width = static_cast<int>(std::bit_width(value < 0 ? 0 - bits : bits));
  return std::int64_t{1} << std::max(width - precision(dtype), 0);
}

/// Moves bounds inward that rounding to the dtype would let values cross.
void narrow_bounds(DType dtype, std::int64_t& low, std::int64_t& high) {
  const auto rounded = [&](std::int64_t value) {
    const RawElement held = cast_scalar(value, dtype);
    return load_scalar(dtype, &held).to<double>();
  };
  const double above_low = rounded(low + 1);
  const double below_high = rounded(high - 1);
  if (std::abs(above_low) < 0x1p63 && static_cast<std::int64_t>(above_low) < low) {
    low = static_cast<std::int64_t>(above_low) + spacing_at(low + 1, dtype);
  }
  if (std::abs(below_high) < 0x1p63 && static_cast<std::int64_t>(below_high) >= high) {
    high = static_cast<std::int64_t>(below_high) - spacing_at(high - 1, dtype);
  }
}

void rand_rule(Plan& plan) { draw_uniforms(plan, 0, 1); }

void uniform_rule(Plan& plan) {
  draw_uniforms(plan, real_argument(plan, 0), real_argument(plan, 1));
}

void bernoulli_rule(Plan& plan) {
  if (has_input(plan)) {
    Varying varying{Varying::Kind::bernoulli, plan.factory->name, checked_parameter(plan, 0, 0, 1)};
    varying.is_empty = product(plan.sizes) == 0 && !plan.from_file;
    plan.source = varying_source(varying);
    return;
  }
  require_dtype(plan, !is_complex(plan.dtype), "a real dtype");
  const double p = real_argument(plan, 0);
  if (!(p >= 0 && p <= 1)) fail(plan.function, "expected p in [0, 1], got ", Scalar(p));
  plan.source = std::make_unique<DrawSource>(
      Distribution{.kind = Distribution::Kind::bernoulli,
                   .dtype = plan.dtype,
                   .range = static_cast<std::uint64_t>(std::ceil(p * 0x1p53)),
                   .chance = p});
}

void randint_rule(Plan& plan) {
  require_dtype(plan, !is_complex(plan.dtype), "a real dtype");
  std::int64_t low = integer_argument(plan, 0);
  std::int64_t high = integer_argument(plan, 1);
  if (low >= high) fail(plan.function, "expected low < high, got ", low, " and ", high);
  if (is_floating_point(plan.dtype)) narrow_bounds(plan.dtype, low, high);
  if (low >= high) {
    fail(plan.function, plan.dtype, " cannot tell the bounds ", plan.arguments[0], " and ",
         plan.arguments[1], " apart");
  }
  if (!holds_integer(plan.dtype, low) || !holds_integer(plan.dtype, high - 1)) {
    fail(plan.function, "expected a range that ", plan.dtype, " holds, got [", low, ", ", high,
         ')');
  }
  const auto start = static_cast<std::uint64_t>(low);
  plan.source =
      std::make_unique<DrawSource>(Distribution{.kind = Distribution::Kind::integer,
                                                .dtype = plan.dtype,
                                                .low = start,
                                                .range = static_cast<std::uint64_t>(high) - start});
}

}  // namespace

void draw_uniforms(Plan& plan, double low, double high) {
  Distribution distribution = real_distribution(plan, Distribution::Kind::uniform);
  const double largest = largest_finite(distribution.dtype);
  if (!(low <= high))
    fail(plan.function, "expected low <= high, got ", Scalar(low), " and ", Scalar(high));
  if (!(low >= -largest && high <= largest && high - low <= largest)) {
    fail(plan.function, "expected bounds and a width that ", distribution.dtype, " holds, got ",
         Scalar(low), " and ", Scalar(high));
  }
  const DType working = drawn_dtype(distribution.dtype);
  distribution.shift = round_to(working, low);
  distribution.high = round_to(working, high);
  distribution.scale = round_to(working, distribution.high - distribution.shift);
  distribution.lowest = round_toward(distribution.dtype, low, Direction::up);
  // Below the bound both as given and as the dtype rounds it.
  const double limit = std::min(high, round_to(distribution.dtype, high));
  distribution.highest =
      round_toward(distribution.dtype, std::nextafter(limit, -INFINITY), Direction::down);
  if (distribution.highest < distribution.lowest)
    distribution.highest = distribution.lowest = round_to(distribution.dtype, low);
  plan.source = std::make_unique<DrawSource>(distribution);
}

std::vector<Factory> uniform_factories() {
  return {
      {.name = "rand",
       .summary = "Uniform reals in [0, 1)",
       .rule = rand_rule,
       .random = true,
       .has_like = true},
      {.name = "uniform",
       .summary = "Uniform reals in [low, high)",
       .parameters = {{"low", Parameter::Kind::real, 0.0}, {"high", Parameter::Kind::real, 1.0}},
       .rule = uniform_rule,
       .random = true},
      {.name = "randint",
       .summary = "Uniform integers in [low, high)",
       .parameters = {{"low", Parameter::Kind::integer, 0}, {"high", Parameter::Kind::integer}},
       .rule = randint_rule,
       .default_dtype = [](const Arguments&) { return int64; },
       .random = true,
       .has_like = true},
      {.name = "bernoulli",
       .summary = "Ones with probability p, else zeros",
       .parameters = {Parameter::or_tensor("p", 0.5)},
       .rule = bernoulli_rule,
       .default_dtype = dtype_of_inputs,
       .random = true},
  };
}

}  // namespace kindling::detail
