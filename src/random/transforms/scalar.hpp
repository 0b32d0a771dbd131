// The transforms for one value at a time, on the host or a GPU, and the two that loop until a
// value is accepted and so have no vector form.

#pragma once

#include <cstdint>
#include <kindling/random/detail/element.hpp>

#include "random/distribution.hpp"
#include "random/key.hpp"
#include "random/transforms/exact_math.hpp"
#include "random/transforms/feistel.hpp"

namespace kindling::detail::scalar {

#define KINDLING_LANE_FUNCTION KINDLING_HOST_DEVICE inline __attribute__((always_inline))
#include "random/transforms/distributions.inc"
#include "random/transforms/feistel.inc"
#undef KINDLING_LANE_FUNCTION

/// Applies the network again until the value is inside, which keeps it a bijection.
KINDLING_HOST_DEVICE inline U64 walk_into_range(const Feistel& network, U64 value) {
  while (value >= network.size) value = feistel(network, value);
  return value;
}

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
