#include <cmath>
#include <numbers>

#include "app/inspection.hpp"
#include "factories/plan.hpp"

namespace kindling::app {
namespace {

double overlap(double from, double to, double low, double high) {
  return std::max(std::min(to, high) - std::max(from, low), 0.0);
}

/// erfc keeps its precision in one tail only, so the other is mirrored into it.
double normal_mass(const detail::Draw& draw, double from, double to) {
  const double a = (from - draw.shift) / (draw.scale * std::numbers::sqrt2);
  const double b = (to - draw.shift) / (draw.scale * std::numbers::sqrt2);
  return a >= b ? 0 : (a > 0 ? std::erfc(a) - std::erfc(b) : std::erfc(-b) - std::erfc(-a)) / 2;
}

double integer_share(double low, double count, double from, double to, bool is_last) {
  return overlap(std::ceil(from), is_last ? std::floor(to) + 1 : std::ceil(to), low, low + count) /
         count;
}

double share_of(const detail::Draw& draw, double from, double to, bool is_last) {
  using Kind = detail::Draw::Kind;
  const auto range = static_cast<double>(draw.range);
  switch (draw.kind) {
    case Kind::uniform:
      return overlap(from, to, draw.shift, draw.high) / draw.scale;
    case Kind::integer:
      return integer_share(static_cast<double>(static_cast<std::int64_t>(draw.low)), range, from,
                           to, is_last);
    case Kind::bernoulli:
      return std::lerp(integer_share(0, 1, from, to, is_last),
                       integer_share(1, 1, from, to, is_last), range * 0x1p-53);
    default:
      if (!draw.truncated()) return normal_mass(draw, from, to);
      return normal_mass(draw, std::max(from, draw.truncation.a), std::min(to, draw.truncation.b)) /
             normal_mass(draw, draw.truncation.a, draw.truncation.b);
  }
}

}  // namespace

std::vector<double> expected_shares(const Recipe& recipe, const std::vector<double>& edges) {
  const auto* draw = std::get_if<detail::Draw>(&recipe.plan().values);
  if (draw == nullptr && !std::holds_alternative<detail::Shuffle>(recipe.plan().values)) return {};
  if (edges.empty() || edges.front() == edges.back()) return {};
  std::vector<double> shares;
  for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
    const bool is_last = bin + 2 == edges.size();
    shares.push_back(draw != nullptr ? share_of(*draw, edges[bin], edges[bin + 1], is_last)
                                     : integer_share(0, static_cast<double>(recipe.numel()),
                                                     edges[bin], edges[bin + 1], is_last));
    if (!std::isfinite(shares.back())) return {};
  }
  return shares;
}

}  // namespace kindling::app
