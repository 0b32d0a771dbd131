// Series without branches, each with a bound on how far the C library may be from it.

#include "ops/elementary.hpp"

#include <algorithm>
#include <cmath>
#include <kindling/tensor/float16.hpp>
#include <numbers>
#include <span>

#include "backend/vectorised.hpp"
#include "fill/outside.hpp"
#include "random/transforms/scalar.hpp"

namespace kindling::detail {
namespace {

using scalar::polynomial;

#if defined(__x86_64__)
bool has_vector_fma() { return vector_unit() != VectorUnit::baseline; }
#else
bool has_vector_fma() { return true; }
#endif

/// e^x = power (1 + rest), for |x| < 700.
struct Exponential {
  double power;
  double rest;

  explicit Exponential(double x) {
    // Adding this rounds to an integer, and leaves it in the low bits with an exponent's bias.
    constexpr double rounder = 0x1.8p52 + 1023;
    const double rounded = std::fma(x, std::numbers::log2e, rounder);
    const double r = std::fma(rounded - rounder, -std::numbers::ln2, x);
    power = same_bits<double>(same_bits<std::uint64_t>(rounded) << 52);
    rest = r * polynomial(r, 1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24,
                          1.0 / 6, 1.0 / 2, 1.0);
  }
  /// Within 2^-36 of itself.
  double value() const { return std::fma(power, rest, power); }
};

/// Of a positive normal float, within 2^-39 of itself: 2 artanh((m - 1) / (m + 1)) for its
/// mantissa.
double logarithm(float x) {
  constexpr std::int32_t root_half = 0x3f3504f3;
  const auto bits = same_bits<std::uint32_t>(x);
  const std::int32_t e = static_cast<std::int32_t>(bits - root_half) >> 23;
  const double m = same_bits<float>(bits - (static_cast<std::uint32_t>(e) << 23));
  const double s = (m - 1) / (m + 1);
  const double sum = polynomial(s * s, 2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2.0);
  return std::fma(e, std::numbers::ln2, sum * s);
}

bool is_positive_normal(float x) { return same_bits<std::uint32_t>(x) - 0x00800000 < 0x7f000000; }

/// NaN, unless all that is within `doubt` of the value rounds alike.
float if_sure(bool is_ordinary, double value, double doubt) {
  const auto below = static_cast<float>(value - doubt);
  const auto above = static_cast<float>(value + doubt);
  return (is_ordinary & (below == above)) ? below : NAN;
}

template <class Quick, class Exact>
void quick_or_exact(float* out, std::int64_t count, const Quick quick, const Exact exact) {
  constexpr std::int64_t most = 1024;
  if (!has_vector_fma()) {
    for (std::int64_t i = 0; i < count; ++i) out[i] = exact(i);
    return;
  }
  std::int32_t places[most + spare_places];
  for (std::int64_t first = 0; first < count; first += most) {
    const auto piece = static_cast<int>(std::min(most, count - first));
    for_each_lane(piece, [=](std::int64_t i) { out[first + i] = quick(first + i); });
    const int unsure = find_outside(out + first, piece, -INFINITY, INFINITY, places);
    for (const std::int32_t i : std::span(places, unsure)) out[first + i] = exact(first + i);
  }
}

}  // namespace

// The doubts cover the errors that glibc has before it rounds.

void exp_run(float* out, const float* x, std::int64_t count) {
  const auto quick = [=](std::int64_t i) {
    const double value = Exponential(x[i] < -200 ? -200 : x[i]).value();
    return if_sure(x[i] < 88, value, value * 0x1p-32);
  };
  quick_or_exact(out, count, quick, [=](std::int64_t i) { return std::exp(x[i]); });
}

void log_run(float* out, const float* x, std::int64_t count) {
  const auto quick = [=](std::int64_t i) {
    const double value = logarithm(x[i]);
    return if_sure(is_positive_normal(x[i]), value, 0x1.8p-29);
  };
  quick_or_exact(out, count, quick, [=](std::int64_t i) { return std::log(x[i]); });
}

void tanh_run(float* out, const float* x, std::int64_t count) {
  const auto quick = [=](std::int64_t i) {
    const float size = std::abs(x[i]);
    const Exponential twice(size > 20 ? 40 : 2 * size);
    const double less_one = std::fma(twice.power, twice.rest, twice.power - 1);
    const double value = less_one / (less_one + 2);
    return std::copysign(if_sure(true, value, value * 0x1p-34), x[i]);
  };
  quick_or_exact(out, count, quick, [=](std::int64_t i) { return std::tanh(x[i]); });
}

void pow_run(float* out, const float* base, const float* exponent, std::int64_t count) {
  const auto quick = [=](std::int64_t i) {
    const float size = std::abs(base[i]);
    const double power = exponent[i] * logarithm(size);
    const double value = Exponential(power).value();
    // The last bit of this sum is that of a small integer.
    const float rounded = exponent[i] + 0x1.8p23F;
    const bool is_whole = (std::abs(exponent[i]) < 0x1p22F) & (rounded - 0x1.8p23F == exponent[i]);
    const std::uint32_t sign = same_bits<std::uint32_t>(base[i]) & same_bits<std::uint32_t>(rounded)
                                                                       << 31;
    const bool is_in_range = std::abs(static_cast<float>(power)) < 87;
    const bool is_ordinary = is_positive_normal(size) & (is_whole | (base[i] > 0)) & is_in_range;
    const float result = if_sure(is_ordinary, value, value * 0x1p-32 * (1 + std::abs(power)));
    return same_bits<float>(same_bits<std::uint32_t>(result) | sign);
  };
  quick_or_exact(out, count, quick, [=](std::int64_t i) {
    return exponent[i] == 2 ? base[i] * base[i] : std::pow(base[i], exponent[i]);
  });
}

}  // namespace kindling::detail
