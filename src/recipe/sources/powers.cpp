// The source of logspace. It works in pairs of doubles, so that 10^3 is 1000 on every device.

#include "random/transforms/exact_math.hpp"
#include "recipe/sources.hpp"
#include "recipe/sources/formula.hpp"

namespace kindling::detail {
namespace {

/// A number that is the sum of two doubles, the second far the smaller.
struct Precise {
  double high;
  double low = 0;
};

KOKKOS_FORCEINLINE_FUNCTION Precise operator+(Precise a, Precise b) {
  const double sum = a.high + b.high;
  const double of_b = sum - a.high;
  const double rest = (a.high - (sum - of_b)) + (b.high - of_b) + (a.low + b.low);
  return {sum + rest, rest - (sum + rest - sum)};
}

KOKKOS_FORCEINLINE_FUNCTION Precise operator*(Precise a, Precise b) {
  const double product = a.high * b.high;
  return {product, scalar::fused(a.high, b.high, -product) + (a.high * b.low + a.low * b.high)};
}

/// e^x is `power` times what this returns, within 2^-62 of itself.
KOKKOS_FORCEINLINE_FUNCTION Precise reduced_exp(Precise x, const scalar::PowerOfTwo& power) {
  const Precise r = x + Precise{-power.exponent()} * Precise{scalar::ln2, scalar::ln2_rest};
  // The series at an eighth, squared three times.
  const Precise s{r.high / 8, r.low / 8};
  const double tail =
      s.high * scalar::polynomial(s.high, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320,
                                  1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6);
  Precise value = Precise{1} + (s + s * s * (Precise{0.5} + Precise{tail}));
  for (int squaring = 0; squaring < 3; ++squaring) value = value * value;
  return value;
}

/// One step of Newton's method from the plain logarithm of the mantissa.
Precise precise_log(double x) {
  int exponent = 0;
  double mantissa = std::frexp(x, &exponent);
  if (mantissa < 0.75) std::tie(mantissa, exponent) = std::pair(2 * mantissa, exponent - 1);
  const double guess = scalar::exact_log(mantissa);
  const scalar::PowerOfTwo power(-guess);
  const Precise near_one = reduced_exp({-guess}, power) * Precise{power.times(mantissa)};
  return Precise{static_cast<double>(exponent)} * Precise{scalar::ln2, scalar::ln2_rest} +
         (Precise{guess} + (near_one + Precise{-1}));
}

struct Power {
  RealSteps steps;
  Precise log_base;

  KOKKOS_FUNCTION double operator()(std::int64_t number) const {
    const bool rising = number < steps.turning_point;
    const double exponent =
        (rising ? steps.start.re : steps.end.re) +
        steps.step.re * static_cast<double>(rising ? number : number - steps.last);
    Precise x = Precise{exponent} * log_base;
    if (!(x.high > -750 && x.high < 750)) x = {x.high < 0 ? -750.0 : 750.0};
    const scalar::PowerOfTwo power(x.high);
    const Precise value = reduced_exp(x, power);
    return power.times(value.high + value.low);
  }
};

class PowersSource final : public Source {
 public:
  explicit PowersSource(const Power& power) : power_(power) {}

  void fill(const Destination& to) const override { fill_from_formula(power_, to); }
  void fill_rows(const RowDestination& to) const override { fill_from_number(power_, to); }

 private:
  Power power_;
};

}  // namespace

std::unique_ptr<Source> powers_source(double base, const RealSteps& exponents) {
  return std::make_unique<PowersSource>(Power{exponents, precise_log(base)});
}

}  // namespace kindling::detail
