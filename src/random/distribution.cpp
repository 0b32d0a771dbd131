// Chooses how a truncated normal is drawn again, and integrates the distributions.

#include "random/distribution.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace kindling::detail {

std::string_view Distribution::name() const {
  constexpr std::string_view of_kinds[] = {"normal", "uniform", "randint", "bernoulli"};
  if (truncated()) return "trunc_normal";
  return exponentiated ? "log_normal" : of_kinds[static_cast<int>(kind)];
}

Truncation choose_truncation(double mean, double deviation, double a, double b) {
  const bool downward = b < mean;
  Truncation truncation{.a = a, .b = b};
  truncation.origin = downward ? b : a;
  truncation.step = downward ? -deviation : deviation;
  truncation.start = (truncation.origin - mean) / truncation.step;
  truncation.width = (b - a) / deviation;
  // Each choice accepts at least a third of its proposals.
  if (truncation.start < 0) {
    truncation.proposal =
        truncation.width > 2.5 ? Truncation::Proposal::normal : Truncation::Proposal::uniform;
    return truncation;
  }
  const double root = truncation.start > 1e150 ? truncation.start
                                               : std::sqrt(truncation.start * truncation.start + 4);
  truncation.mean_reach = 2 / (truncation.start + root);
  truncation.proposal = truncation.width < truncation.mean_reach
                            ? Truncation::Proposal::uniform
                            : Truncation::Proposal::exponential;
  return truncation;
}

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
