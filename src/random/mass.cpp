// Integrates the distributions over a bin.

#include "random/mass.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "random/transforms/poisson.hpp"

namespace kindling::detail {
namespace {

double overlap(double from, double to, double low, double high) {
  return std::max(std::min(to, high) - std::max(from, low), 0.0);
}

/// erfc keeps its precision in one tail only, so the other is mirrored into it.
double normal_mass(const Distribution& distribution, double from, double to) {
  const double a = (from - distribution.shift) / (distribution.scale * std::numbers::sqrt2);
  const double b = (to - distribution.shift) / (distribution.scale * std::numbers::sqrt2);
  return a >= b ? 0 : (a > 0 ? std::erfc(a) - std::erfc(b) : std::erfc(-b) - std::erfc(-a)) / 2;
}

}  // namespace

double integer_mass_in(const Bin& bin, double low, double count) {
  const double end = bin.is_last ? std::floor(bin.to) + 1 : std::ceil(bin.to);
  return overlap(std::ceil(bin.from), end, low, low + count) / count;
}

double exponential_mass_in(const Bin& bin, double rate) {
  return std::exp(-rate * std::max(bin.from, 0.0)) - std::exp(-rate * std::max(bin.to, 0.0));
}

double poisson_mass_in(const Bin& bin, double rate) {
  const double deviation = std::sqrt(rate);
  const double first = std::max(std::ceil(bin.from), 0.0);
  const double end = std::min(bin.is_last ? std::floor(bin.to) + 1 : std::ceil(bin.to),
                              rate + 40 * (deviation + 1));
  if (rate > 1e6) return normal_mass({.scale = deviation, .shift = rate}, first - 0.5, end - 0.5);
  if (first >= end) return 0;
  double mass = 0;
  for (auto count = static_cast<std::int64_t>(first); static_cast<double>(count) < end; ++count)
    mass += std::exp(scalar::log_poisson_mass(static_cast<double>(count), rate));
  return mass;
}

double mass_in(const Bin& bin, const Distribution& distribution) {
  const auto range = static_cast<double>(distribution.range);
  const Truncation& cut = distribution.truncation;
  switch (distribution.kind) {
    case Distribution::Kind::uniform:
      return overlap(bin.from, bin.to, distribution.shift, distribution.high) / distribution.scale;
    case Distribution::Kind::integer:
      return integer_mass_in(bin, static_cast<double>(static_cast<std::int64_t>(distribution.low)),
                             range);
    case Distribution::Kind::bernoulli:
      return std::lerp(integer_mass_in(bin, 0, 1), integer_mass_in(bin, 1, 1), range * 0x1p-53);
    default:
      if (distribution.exponentiated) {
        return normal_mass(distribution, std::log(std::max(bin.from, 0.0)),
                           std::log(std::max(bin.to, 0.0)));
      }
      if (!distribution.truncated()) return normal_mass(distribution, bin.from, bin.to);
      return normal_mass(distribution, std::max(bin.from, cut.a), std::min(bin.to, cut.b)) /
             normal_mass(distribution, cut.a, cut.b);
  }
}

}  // namespace kindling::detail
