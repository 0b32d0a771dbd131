// The sources of exponential and poisson.

#include "random/transforms/poisson.hpp"
#include "recipe/random_source.hpp"
#include "recipe/sources.hpp"
#include "recipe/sources/formula.hpp"

namespace kindling::detail {
namespace {

struct Wait {
  double rate;
  Key key;

  /// The unit lies inside (0, 1), so that no value is 0.
  KOKKOS_FUNCTION double operator()(std::int64_t number) const {
    const double unit = scalar::exactly(scalar::lane_state(key, number) >> 11 | 1) * 0x1p-53;
    return -scalar::exact_log(unit) / rate;
  }
  static double mass_in(const Bin& bin, double of_rate) {
    return exponential_mass_in(bin, of_rate);
  }
};

struct Count {
  double rate;
  Key key;

  KOKKOS_FUNCTION double operator()(std::int64_t number) const {
    return scalar::poisson(rate, key, number);
  }
  static double mass_in(const Bin& bin, double of_rate) { return poisson_mass_in(bin, of_rate); }
};

template <class Formula>
class RateSource final : public KeyedSource {
 public:
  explicit RateSource(double rate) : rate_(rate) {}

  void fill(const Destination& to) const override { fill_from_formula(Formula{rate_, key()}, to); }
  void fill_rows(const RowDestination& to) const override {
    fill_from_number(Formula{rate_, key()}, to);
  }
  std::optional<double> fraction_in(const Bin& bin) const override {
    return Formula::mass_in(bin, rate_);
  }

 private:
  double rate_;
};

}  // namespace

std::unique_ptr<Source> exponential_source(double rate) {
  return std::make_unique<RateSource<Wait>>(rate);
}

std::unique_ptr<Source> poisson_source(double rate) {
  return std::make_unique<RateSource<Count>>(rate);
}

}  // namespace kindling::detail
