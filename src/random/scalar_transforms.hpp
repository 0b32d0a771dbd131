#pragma once

// The transforms for one value at a time, on the host or a GPU, and the two that loop until a
// value is accepted and so have no vector form.

#include <cstdint>
#include <kindling/core/float16.hpp>

#include "core/function_ref.hpp"
#include "random/draw.hpp"

namespace kindling::detail::scalar {

#define KINDLING_LANE_FUNCTION KINDLING_HOST_DEVICE inline __attribute__((always_inline))
#include "random/scalar_lanes.inc"
#include "random/transforms.inc"
#undef KINDLING_LANE_FUNCTION

/// Applies the network again until the value is inside, which keeps it a bijection.
KINDLING_HOST_DEVICE inline U64 walk_into_range(const Permutation& permutation, U64 value) {
  while (value >= permutation.size) value = feistel(permutation, value);
  return value;
}

/// A value of the truncated distribution, from SplitMix64 words of this element's own.
KINDLING_HOST_DEVICE inline double redraw(const Draw& draw, Key key, U64 index) {
  const Truncation& plan = draw.truncation;
  for (U64 counter = lane_state({key.second, ~key.first}, index);; counter += 2 * golden) {
    const U64 word[2] = {mix(counter), mix(counter + golden)};
    if (plan.proposal == Truncation::Proposal::normal) {
      double pair[2];
      Normal64{{}, scaling_of<double>(draw)}(word, pair);
      if (pair[0] >= plan.a && pair[0] <= plan.b) return pair[0];
      continue;
    }
    double distance = 0;
    double penalty = 0;  // -2 ln of the chance of acceptance
    if (plan.proposal == Truncation::Proposal::uniform) {
      distance = plan.width * unit_from_zero(word[0]);
      penalty =
          distance * (2 * plan.start + distance) + (plan.start < 0 ? plan.start * plan.start : 0);
    } else {
      distance = plan.mean_reach * (0.5 * minus_two_log(unit_to_one(word[0])));
      penalty = (distance - plan.mean_reach) * (distance - plan.mean_reach);
    }
    if (distance <= plan.width && minus_two_log(unit_to_one(word[1])) >= penalty) {
      return fused(distance, plan.step, plan.origin);
    }
  }
}

/// Element `index` of a truncated normal, given that of the plain one.
template <class Real>
KINDLING_HOST_DEVICE Real truncate(const Draw& draw, Key key, U64 index, Real normal) {
  const bool inside = normal >= draw.truncation.a && normal <= draw.truncation.b;
  const double value = inside ? normal : redraw(draw, key, index);
  return static_cast<Real>(clamp(value, draw.lowest, draw.highest));
}

}  // namespace kindling::detail::scalar
