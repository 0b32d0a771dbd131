// What bernoulli compares a tensor of chances with.

#pragma once

#include "random/engine.hpp"

namespace kindling::detail {

/// Uniforms in [0, 1), as wide as the engine has them for chances of this dtype.
inline Distribution units_for_chances(const EngineRow& engine, DType of_chances) {
  const bool is_narrow = engine.narrow_bernoulli && of_chances != float64;
  return {.kind = Distribution::Kind::uniform,
          .dtype = is_narrow ? float32 : float64,
          .highest = is_narrow ? 1 - 0x1p-24 : 1 - 0x1p-53,
          .high = 1,
          .against_chances = true};
}

}  // namespace kindling::detail
