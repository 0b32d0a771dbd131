#include "random/draw.hpp"

#include <bit>
#include <cmath>

#include "random/scalar_transforms.hpp"

namespace kindling::detail {

Permutation keyed_permutation(std::int64_t size, Key key) {
  Permutation permutation{static_cast<std::uint64_t>(size)};
  permutation.low_bits = static_cast<int>(std::bit_width(permutation.size - 1)) / 2;
  permutation.high_count = ((permutation.size - 1) >> permutation.low_bits) + 1;
  for (int round = 0; round < Permutation::rounds; ++round) {
    permutation.round_keys[round] = scalar::lane_state(key, round);
  }
  return permutation;
}

void keyed_shuffle(std::int64_t size, Key key, std::int64_t* order) {
  for (std::int64_t i = 0; i < size; ++i) {
    const std::uint64_t place = scalar::scaled_word(scalar::lane_state(key, i), i);
    order[i] = i;
    std::swap(order[i], order[place]);
  }
}

Truncation plan_truncation(double mean, double deviation, double a, double b) {
  const bool downward = b < mean;
  Truncation plan{.a = a, .b = b};
  plan.origin = downward ? b : a;
  plan.step = downward ? -deviation : deviation;
  plan.start = (plan.origin - mean) / plan.step;
  plan.width = (b - a) / deviation;
  // Each choice accepts at least a third of its proposals.
  if (plan.start < 0) {
    plan.proposal = plan.width > 2.5 ? Truncation::Proposal::normal : Truncation::Proposal::uniform;
    return plan;
  }
  const double root = plan.start > 1e150 ? plan.start : std::sqrt(plan.start * plan.start + 4);
  plan.mean_reach = 2 / (plan.start + root);
  plan.proposal = plan.width < plan.mean_reach ? Truncation::Proposal::uniform
                                               : Truncation::Proposal::exponential;
  return plan;
}

}  // namespace kindling::detail
