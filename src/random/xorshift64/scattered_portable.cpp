// Makes each element of some rows as a Sampler does.

#include "fill/from_number.hpp"
#include "random/draws.hpp"
#include "random/transforms/scalar.hpp"
#include "random/xorshift64/scattered.hpp"

namespace kindling::detail {
namespace {

struct DrawnInteger {
  Draws draws;
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t number) const {
    return integer_at(draws, number);
  }
};

template <class Real>
struct DrawnReal {
  Draws draws;
  Distribution distribution;
  int parts;

  KOKKOS_FUNCTION ComplexParts<Real> operator()(std::int64_t number) const {
    ComplexParts<Real> value{};
    KINDLING_NOT_UNROLLED
    for (int part = parts - 1; part >= 0; --part) value = {real(parts * number + part), value.re};
    return value;
  }

  KOKKOS_FUNCTION Real real(std::uint64_t number) const {
    Real value = 0;
    if constexpr (std::is_same_v<Real, double>) {
      value = exact::double_at(draws, number);
    } else {
      value = exact::float_at(draws, number);
    }
    return distribution.needs_finishing() ? scalar::finished(distribution, draws.key, number, value)
                                          : value;
  }
};

}  // namespace

void draw_rows_portably(const Distribution& distribution, Key key, const RowDestination& to) {
  const Draws draws = draws_from(distribution, key);
  const int parts = is_complex(to.whole.dtype) ? 2 : 1;
  if (!draws.is_real()) return fill_from_number(DrawnInteger{draws}, to);
  if (distribution.dtype == float64)
    return fill_from_number(DrawnReal<double>{draws, distribution, parts}, to);
  fill_from_number(DrawnReal<float>{draws, distribution, parts}, to);
}

}  // namespace kindling::detail
