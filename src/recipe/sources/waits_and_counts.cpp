// The sources of exponential and poisson.

#include <nlohmann/json.hpp>
#include "random/transforms/poisson.hpp"
#include "recipe/json.hpp"
#include "recipe/random_source.hpp"
#include "recipe/sources.hpp"
#include "recipe/sources/formula.hpp"
#include "tensor/element.hpp"

namespace kindling::detail {
namespace {

struct Exponential {
  double rate;
  double least;
  Key key{};

  KOKKOS_FUNCTION double operator()(std::int64_t number) const {
    const double unit = scalar::exactly(scalar::lane_state(key, number) >> 11 | 1) * 0x1p-53;
    const double value = -scalar::exact_log(unit) / rate;
    return value < least ? least : value;
  }
  double mass_in(const Bin& bin) const { return exponential_mass_in(bin, rate); }
};

struct Poisson {
  double rate;
  Key key{};

  KOKKOS_FUNCTION double operator()(std::int64_t number) const {
    return scalar::poisson(rate, key, number);
  }
  double mass_in(const Bin& bin) const { return poisson_mass_in(bin, rate); }
};

template <class Formula>
class RateSource : public KeyedSource {
 public:
  explicit RateSource(const Formula& formula) : formula_(formula) {}

  void fill(const Destination& to) const override { fill_from_formula(with_key(), to); }
  void fill_rows(const RowDestination& to) const override { fill_from_number(with_key(), to); }
  std::optional<double> fraction_in(const Bin& bin) const override { return formula_.mass_in(bin); }

 protected:
  Formula formula_;

 private:
  Formula with_key() const {
    Formula keyed = formula_;
    keyed.key = key();
    return keyed;
  }
};

class ExponentialSource final : public RateSource<Exponential> {
 public:
  using RateSource::RateSource;

  void write_json(Json& json, const Arrangement& tensor) const override {
    RateSource::write_json(json, tensor);
    if (formula_.least > 0) json[positive_key] = true;
  }
  void read_json(const Json& json, Arrangement& tensor) override {
    RateSource::read_json(json, tensor);
    if (json.value(positive_key, false)) formula_.least = least_positive(tensor.dtype);
  }
};

}  // namespace

std::unique_ptr<Source> exponential_source(double rate, double least) {
  return std::make_unique<ExponentialSource>(Exponential{rate, least});
}

std::unique_ptr<Source> poisson_source(double rate) {
  return std::make_unique<RateSource<Poisson>>(Poisson{rate});
}

}  // namespace kindling::detail
