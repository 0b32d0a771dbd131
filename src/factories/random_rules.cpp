// The rules of the random factories.

#include <bit>
#include <cmath>
#include <kindling/factories/init.hpp>
#include <numbers>

#include "base/fail.hpp"
#include "factories/inputs.hpp"
#include "factories/rules.hpp"
#include "factories/value_range.hpp"
#include "random/transforms/poisson.hpp"
#include "recipe/sources.hpp"
#include "tensor/strides.hpp"

namespace kindling::detail::rules {
namespace {

double real_argument(const Plan& plan, int index) { return plan.arguments[index].to<double>(); }

Distribution real_distribution(const Plan& plan, Distribution::Kind kind) {
  require_dtype(plan, is_floating_point(real_dtype(plan.dtype)),
                "a floating-point or complex dtype");
  return {.kind = kind, .dtype = real_dtype(plan.dtype)};
}

/// The type in which a dtype's values are computed.
DType working_dtype(DType dtype) { return dtype == float64 ? float64 : float32; }

Distribution normal_distribution(const Plan& plan, double mean, double deviation) {
  Distribution distribution = real_distribution(plan, Distribution::Kind::normal);
  const double largest = largest_finite(working_dtype(distribution.dtype));
  if (!(deviation >= 0 && deviation <= largest)) {
    fail(plan.function, "expected a finite std that is not negative, got ", Scalar(deviation));
  }
  if (!(std::abs(mean) <= largest))
    fail(plan.function, "expected a finite mean, got ", Scalar(mean));
  distribution.scale = is_complex(plan.dtype) ? deviation / std::numbers::sqrt2 : deviation;
  distribution.shift = mean;
  return distribution;
}

Distribution uniform_distribution(const Plan& plan, double low, double high) {
  Distribution distribution = real_distribution(plan, Distribution::Kind::uniform);
  const double largest = largest_finite(distribution.dtype);
  if (!(low <= high))
    fail(plan.function, "expected low <= high, got ", Scalar(low), " and ", Scalar(high));
  if (!(low >= -largest && high <= largest && high - low <= largest)) {
    fail(plan.function, "expected bounds and a width that ", distribution.dtype, " holds, got ",
         Scalar(low), " and ", Scalar(high));
  }
  const DType working = working_dtype(distribution.dtype);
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
  return distribution;
}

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

bool holds_integer(DType dtype, std::int64_t value) {
  if (is_floating_point(dtype))
    return std::abs(static_cast<double>(value)) <= largest_finite(dtype);
  const RawElement held = cast_scalar(value, dtype);
  return load_scalar(dtype, &held) ==
         (dtype == bool_ && value >> 1 == 0 ? Scalar(value == 1) : Scalar(value));
}

struct Fans {
  double in;
  double out;
};

Fans fans_of(const Plan& plan) {
  if (plan.sizes.size() < 2)
    fail(plan.function, "expected at least 2 dimensions, got size ", plan.sizes);
  const std::int64_t count = product(plan.sizes);
  if (count == 0) return {1, 1};
  const std::int64_t in = count / plan.sizes[0];
  const std::int64_t out = count / plan.sizes[1];
  return {static_cast<double>(in), static_cast<double>(out)};
}

double xavier_deviation(const Plan& plan) {
  const Fans fans = fans_of(plan);
  return real_argument(plan, 0) * std::sqrt(2 / (fans.in + fans.out));
}

double kaiming_deviation(const Plan& plan) {
  const Fans fans = fans_of(plan);
  const auto mode = static_cast<FanMode>(plan.arguments[1].to<int>());
  const auto nonlinearity = static_cast<Nonlinearity>(plan.arguments[2].to<int>());
  return init::calculate_gain(nonlinearity, real_argument(plan, 0)) /
         std::sqrt(mode == FanMode::fan_in ? fans.in : fans.out);
}

void draw_normals(Plan& plan, const Distribution& distribution) {
  plan.source = draw_source(distribution);
  require_dtype_holds_draws(plan, distribution.exponentiated);
}

Distribution centred_uniform(const Plan& plan, double deviation) {
  return uniform_distribution(plan, -std::numbers::sqrt3 * deviation,
                              std::numbers::sqrt3 * deviation);
}

}  // namespace

void rand(Plan& plan) { plan.source = draw_source(uniform_distribution(plan, 0, 1)); }
void randn(Plan& plan) { plan.source = draw_source(normal_distribution(plan, 0, 1)); }

void normal(Plan& plan) {
  if (has_input(plan)) {
    require_dtype(plan, is_floating_point(plan.dtype), "a floating-point dtype");
    return scale_and_shift(plan, 0, Varying::Kind::normal, plan.dtype,
                           draw_source(normal_distribution(plan, 0, 1)));
  }
  draw_normals(plan, normal_distribution(plan, real_argument(plan, 0), real_argument(plan, 1)));
}

void embedding(Plan& plan) {
  const std::int64_t rows = plan.sizes.empty() ? 0 : plan.sizes[0];
  const auto row = plan.arguments[2].to<std::int64_t>();
  if (row < -rows || row >= rows)
    fail(plan.function, "expected a padding_idx among the rows of size ", plan.sizes, ", got ",
         row);
  plan.source =
      padded_source(normal_distribution(plan, real_argument(plan, 0), real_argument(plan, 1)),
                    row < 0 ? row + rows : row);
  require_dtype_holds_draws(plan);
}

void log_normal(Plan& plan) {
  require_dtype(plan, is_floating_point(plan.dtype), "a floating-point dtype");
  if (has_input(plan)) {
    const DType working = working_dtype(plan.dtype);
    return scale_and_shift(plan, 0, Varying::Kind::log_normal, working,
                           draw_source({.dtype = working}));
  }
  Distribution distribution =
      normal_distribution(plan, real_argument(plan, 0), real_argument(plan, 1));
  if (distribution.scale == 0) fail(plan.function, "expected a std above 0, got 0");
  distribution.exponentiated = true;
  draw_normals(plan, distribution);
}

void exponential(Plan& plan) {
  require_dtype(plan, is_floating_point(plan.dtype), "a floating-point dtype");
  const double rate = real_argument(plan, 0);
  if (!(rate > 0)) fail(plan.function, "expected a lambd above 0, got ", Scalar(rate));
  // Where a value can round to 0, it becomes the least positive one instead.
  constexpr double least_unit = 0x1p-53;
  const double least = least_positive(plan.dtype);
  const bool can_vanish = std::isfinite(rate) && least_unit / rate < least;
  if (can_vanish && 1 / rate < least && !plan.from_file)
    fail(plan.function, plan.dtype, " cannot hold the values, whose mean is ", 1 / rate);
  plan.source = exponential_source(rate, can_vanish && !plan.from_file ? least : 0);
  require_dtype_holds_draws(plan);
}

void poisson(Plan& plan) {
  require_dtype(plan, is_floating_point(plan.dtype) || plan.dtype == int64,
                "a floating-point dtype or int64");
  const bool is_narrow = plan.dtype == float16 && !plan.from_file;
  const Term rate = is_narrow ? checked_term(plan, 0, 0, largest_finite(float16), float16)
                              : checked_term(plan, 0, 0, scalar::largest_rate);
  plan.source = rate.recipe ? varying_source({Varying::Kind::poisson, plan.factory->name, rate})
                            : poisson_source(rate.number);
  if (is_narrow && !rate.recipe) require_dtype_holds_draws(plan);
}

void uniform(Plan& plan) {
  plan.source =
      draw_source(uniform_distribution(plan, real_argument(plan, 0), real_argument(plan, 1)));
}

void xavier_uniform(Plan& plan) {
  plan.source = draw_source(centred_uniform(plan, xavier_deviation(plan)));
}
void xavier_normal(Plan& plan) {
  draw_normals(plan, normal_distribution(plan, 0, xavier_deviation(plan)));
}
void kaiming_uniform(Plan& plan) {
  plan.source = draw_source(centred_uniform(plan, kaiming_deviation(plan)));
}
void kaiming_normal(Plan& plan) {
  draw_normals(plan, normal_distribution(plan, 0, kaiming_deviation(plan)));
}

void trunc_normal(Plan& plan) {
  require_dtype(plan, is_floating_point(plan.dtype), "a floating-point dtype");
  Distribution distribution =
      normal_distribution(plan, real_argument(plan, 0), real_argument(plan, 1));
  const double a = real_argument(plan, 2);
  const double b = real_argument(plan, 3);
  if (distribution.scale == 0) fail(plan.function, "expected a std above 0, got 0");
  if (!(a < b)) fail(plan.function, "expected a < b, got ", Scalar(a), " and ", Scalar(b));
  distribution.lowest = round_toward(distribution.dtype, a, Direction::up);
  distribution.highest = round_toward(distribution.dtype, b, Direction::down);
  if (distribution.lowest > distribution.highest || distribution.lowest < a ||
      distribution.highest > b) {
    fail(plan.function, distribution.dtype, " has no value in [", Scalar(a), ", ", Scalar(b), ']');
  }
  distribution.truncation = choose_truncation(distribution.shift, distribution.scale, a, b);
  draw_normals(plan, distribution);
}

void bernoulli(Plan& plan) {
  if (has_input(plan)) {
    Varying varying{Varying::Kind::bernoulli, plan.factory->name, checked_term(plan, 0, 0, 1)};
    varying.is_empty = product(plan.sizes) == 0 && !plan.from_file;
    plan.source = varying_source(varying);
    return;
  }
  require_dtype(plan, !is_complex(plan.dtype), "a real dtype");
  const double p = real_argument(plan, 0);
  if (!(p >= 0 && p <= 1)) fail(plan.function, "expected p in [0, 1], got ", Scalar(p));
  plan.source = draw_source({.kind = Distribution::Kind::bernoulli,
                             .dtype = plan.dtype,
                             .range = static_cast<std::uint64_t>(std::ceil(p * 0x1p53)),
                             .chance = p});
}

void randint(Plan& plan) {
  require_dtype(plan, !is_complex(plan.dtype), "a real dtype");
  auto low =
      static_cast<std::int64_t>(checked_cast(plan.function, plan.arguments[0], int64).words[0]);
  auto high =
      static_cast<std::int64_t>(checked_cast(plan.function, plan.arguments[1], int64).words[0]);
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
  plan.source = draw_source({.kind = Distribution::Kind::integer,
                             .dtype = plan.dtype,
                             .low = start,
                             .range = static_cast<std::uint64_t>(high) - start});
}

void randperm(Plan& plan) {
  require_dtype(plan,
                plan.dtype != bool_ && !is_wide_unsigned(plan.dtype) && !is_complex(plan.dtype),
                "a floating-point dtype, a signed one or uint8");
  const auto n = plan.arguments[0].to<std::int64_t>();
  if (n < 0) fail(plan.function, "expected an n that is not negative, got ", n);
  // PyTorch does not check bfloat16, whose values repeat above 256.
  const bool too_many = is_integer(plan.dtype)
                            ? n > 0 && !holds_integer(plan.dtype, n - 1)
                            : plan.dtype != bfloat16 && n - 1 > std::int64_t{1}
                                                                    << precision(plan.dtype);
  if (too_many) fail(plan.function, plan.dtype, " cannot hold every integer below n = ", n);
  plan.sizes = {n};
  plan.source = permutation_source(n);
}

}  // namespace kindling::detail::rules
