// What a Sampler and a KeyedPool take from a call.

#include "random/draws.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/fail.hpp"
#include "base/float_mode.hpp"
#include "random/generator.hpp"
#include "random/transforms/scalar.hpp"

namespace kindling::detail {
namespace {

Draws::Kind kind_of(const Distribution& distribution) {
  switch (distribution.kind) {
    case Distribution::Kind::normal:
      return Draws::Kind::normal;
    case Distribution::Kind::uniform:
      return Draws::Kind::uniform;
    case Distribution::Kind::integer:
      return distribution.is_narrow() ? Draws::Kind::narrow_integer : Draws::Kind::wide_integer;
    default:
      return Draws::Kind::bernoulli;
  }
}

/// With no term this small, a value is zero or far above the subnormals.
bool is_tiny(const Distribution& distribution) {
  const double least = distribution.dtype == float64 ? 0x1p-600 : 0x1p-40;
  return std::ranges::any_of(
      std::array{distribution.scale, distribution.shift, distribution.lowest, distribution.highest},
      [&](double term) { return term != 0 && std::abs(term) < least; });
}

}  // namespace

Draws draws_from(const Distribution& distribution, Key key) {
  return in_standard_mode([&] {
    return Draws{key,
                 kind_of(distribution),
                 scalar::scaling_of<float>(distribution),
                 scalar::scaling_of<double>(distribution),
                 distribution.low,
                 distribution.range,
                 is_tiny(distribution)};
  });
}

void throw_error(const char* message) { throw Error(message); }

Key key_for_pool(const Generator& generator) {
  return located("KeyedPool", [&] {
    const LockedState state(generator);
    require_kernel_keys(state->row());
    return state->take_draw({}, {})->key();
  });
}

}  // namespace kindling::detail
