// Poisson counts of any rate, each from a key of its own. docs/stream.md specifies them.

#pragma once

#include "random/transforms.hpp"

namespace kindling::detail::scalar {

/// Up to this rate, a double holds every count that can occur.
inline constexpr double largest_rate = 0x1p52;

/// ln of the chance of a count. Its usual terms cancel at large rates, so it is Loader's
/// saddle-point form (2000).
KINDLING_HOST_DEVICE inline double log_poisson_mass(double count, double rate) {
  if (count < 16) {
    double factorial = 1;
    for (int factor = 2; factor <= count; ++factor) factorial *= factor;
    return count * exact_log(rate) - rate - exact_log(factorial);
  }
  const double v = (count - rate) / (count + rate);
  const double deviance =
      v > -0.1 && v < 0.1 ? (count - rate) * v + 2 * count * v * (v * v) *
                                                     polynomial(v * v, 1.0 / 15, 1.0 / 13, 1.0 / 11,
                                                                1.0 / 9, 1.0 / 7, 1.0 / 5, 1.0 / 3)
                          : count * exact_log(count / rate) + (rate - count);
  const double stirling =
      polynomial(1 / (count * count), -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12) / count;
  return -(deviance + stirling + 0.5 * exact_log(0x1.921fb54442d18p2 * count));
}

/// Draws by inversion. The search also ends when the terms become negligible, since the rounded sum
/// may never reach the uniform.
KINDLING_HOST_DEVICE inline double small_poisson(double rate, Key key) {
  const double unit = unit_from_zero(lane_state(key, 0));
  double term = exact_exp(-rate);
  double count = 0;
  for (double sum = term; unit >= sum && term > 0x1p-60; sum += term) term *= rate / ++count;
  return count;
}

/// Draws by Hormann's transformed rejection with squeeze (1993).
KINDLING_HOST_DEVICE inline double large_poisson(double rate, Key key) {
  const double b = 0.931 + 2.53 * root(rate);
  const double a = 0.02483 * b - 0.059;
  // The whole part is added last, so that the fraction keeps its precision.
  const double whole = __builtin_floor(rate);
  for (U64 word = 0;; word += 2) {
    const double u = unit_from_zero(lane_state(key, word)) - 0.5;
    const double v = unit_to_one(lane_state(key, word + 1));
    const double margin = 0.5 - __builtin_fabs(u);
    if (margin < 0.013 && v > margin) continue;
    const double count = whole + __builtin_floor((2 * a / margin + b) * u + (rate - whole + 0.43));
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
    const double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (count >= 0 && exact_log(height) <= log_poisson_mass(count, rate)) return count;
  }
}

/// Element `number` of a call, for a rate in [0, largest_rate].
KINDLING_HOST_DEVICE inline double poisson(double rate, Key call, U64 number) {
  const Key own = key_of_id(call, number);
  return rate < 10 ? small_poisson(rate, own) : large_poisson(rate, own);
}

}  // namespace kindling::detail::scalar
