// The arithmetic for one value at a time, on the host or a GPU: the transforms, an exponential and
// a logarithm whose bits are the same everywhere, and truncation. docs/stream.md specifies them.

#pragma once

#include <cstdint>
#include <kindling/random/detail/element.hpp>

#include "random/distribution.hpp"
#include "random/key.hpp"

namespace kindling::detail::scalar {

#define KINDLING_INLINED KINDLING_HOST_DEVICE inline __attribute__((always_inline))

inline constexpr double ln2 = 0x1.62e42fefa39efp-1;
/// The part of ln 2 that the double above lacks.
inline constexpr double ln2_rest = 0x1.abc9e3b39803fp-56;

/// The integer nearest to x / ln 2, and multiplying by 2 to that power.
class PowerOfTwo {
 public:
  /// For |x| <= 750.
  KINDLING_INLINED explicit PowerOfTwo(double x) : marked_(fused(x, 0x1.71547652b82fep0, mark)) {}

  KINDLING_INLINED double exponent() const { return marked_ - mark; }
  /// It multiplies in two steps, since the power itself may not fit in a double.
  KINDLING_INLINED double times(double value) const {
    const U64 biased = bits_of(marked_) - bits_of(mark) + 2046;
    return value * real_from(biased / 2 << 52) * real_from((biased - biased / 2) << 52);
  }

 private:
  /// Adding it rounds to an integer, which is left in the low bits.
  static constexpr double mark = 0x1.8p52;
  double marked_;
};

/// It is within one unit of the last place.
KINDLING_INLINED double exact_exp(double x) {
  x = clamp(x, -750.0, 750.0);
  const PowerOfTwo power(x);
  const double r = fused(power.exponent(), -ln2_rest, fused(power.exponent(), -ln2, x));
  return power.times(polynomial(r, 1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800,
                                1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120,
                                1.0 / 24, 1.0 / 6, 1.0 / 2, 1.0, 1.0));
}

/// The argument must be positive and not subnormal.
KINDLING_INLINED double exact_log(double x) { return -0.5 * minus_two_log(x); }

#undef KINDLING_INLINED

#define KINDLING_LANE_FUNCTION KINDLING_HOST_DEVICE inline __attribute__((always_inline))
#include "random/distributions.inc"
#undef KINDLING_LANE_FUNCTION

/// A value of the truncated distribution.
KINDLING_HOST_DEVICE inline double redraw(const Distribution& distribution, Key key, U64 index) {
  const Truncation& truncation = distribution.truncation;
  for (U64 attempt = first_attempt(key, index);;) {
    U64 word[2];
    attempt = take_attempt(attempt, word);
    if (truncation.proposal == Truncation::Proposal::normal) {
      double pair[2];
      Normal64{{}, scaling_of<double>(distribution)}(word, pair);
      if (truncation.accepts(pair[0])) return pair[0];
      continue;
    }
    double distance = 0;
    double penalty = 0;  // -2 ln of the chance of acceptance
    if (truncation.proposal == Truncation::Proposal::uniform) {
      distance = truncation.width * unit_from_zero(word[0]);
      penalty = distance * (2 * truncation.start + distance) +
                (truncation.start < 0 ? truncation.start * truncation.start : 0);
    } else {
      distance = truncation.mean_reach * (0.5 * minus_two_log(unit_to_one(word[0])));
      penalty = (distance - truncation.mean_reach) * (distance - truncation.mean_reach);
    }
    if (distance <= truncation.width && minus_two_log(unit_to_one(word[1])) >= penalty) {
      return fused(distance, truncation.step, truncation.origin);
    }
  }
}

/// Element `index` of a truncated normal, given that of the plain one.
template <class Real>
KINDLING_HOST_DEVICE Real truncate(const Distribution& distribution, Key key, U64 index,
                                   Real normal) {
  const double value =
      distribution.truncation.accepts(normal) ? normal : redraw(distribution, key, index);
  return static_cast<Real>(clamp(value, distribution.lowest, distribution.highest));
}

/// The same for any distribution that needs finishing.
template <class Real>
KINDLING_HOST_DEVICE Real finished(const Distribution& distribution, Key key, U64 index,
                                   Real normal) {
  return distribution.exponentiated ? static_cast<Real>(exact_exp(normal))
                                    : truncate(distribution, key, index, normal);
}

}  // namespace kindling::detail::scalar
