// An exponential and a logarithm whose bits are the same everywhere, and are released.
// docs/stream.md specifies them.

#pragma once

#include <kindling/random/detail/element.hpp>

namespace kindling::detail::scalar {

#define KINDLING_INLINED KINDLING_HOST_DEVICE inline __attribute__((always_inline))

inline constexpr double ln2 = 0x1.62e42fefa39efp-1;
/// What that lacks of ln 2.
inline constexpr double ln2_rest = 0x1.abc9e3b39803fp-56;

/// The integer nearest to x / ln 2, and multiplying by 2 to that power.
class PowerOfTwo {
 public:
  /// For |x| <= 750.
  KINDLING_INLINED explicit PowerOfTwo(double x) : marked_(fused(x, 0x1.71547652b82fep0, mark)) {}

  KINDLING_INLINED double exponent() const { return marked_ - mark; }
  /// In two steps, since the power itself may be no double.
  KINDLING_INLINED double times(double value) const {
    const U64 biased = bits_of(marked_) - bits_of(mark) + 2046;
    return value * real_from(biased / 2 << 52) * real_from((biased - biased / 2) << 52);
  }

 private:
  /// Adding it rounds to an integer, which is left in the low bits.
  static constexpr double mark = 0x1.8p52;
  double marked_;
};

/// Within an ulp.
KINDLING_INLINED double exact_exp(double x) {
  x = clamp(x, -750.0, 750.0);
  const PowerOfTwo power(x);
  const double r = fused(power.exponent(), -ln2_rest, fused(power.exponent(), -ln2, x));
  return power.times(polynomial(r, 1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800,
                                1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120,
                                1.0 / 24, 1.0 / 6, 1.0 / 2, 1.0, 1.0));
}

/// Of a positive number that is not subnormal.
KINDLING_INLINED double exact_log(double x) { return -0.5 * minus_two_log(x); }

#undef KINDLING_INLINED

}  // namespace kindling::detail::scalar
