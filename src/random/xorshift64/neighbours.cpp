// Makes neighbouring normals in the lanes of one short vector.

#include "random/xorshift64/neighbours.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "backend/simd.hpp"
#include "random/transforms/scalar.hpp"

#define KINDLING_ONE_SHORT_VECTOR
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "random/xorshift64/neighbours.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
// These lanes are not those of the other files, and so need names of their own.
namespace kindling::detail::short_vector::HWY_NAMESPACE {

#include "random/transforms/target_transforms.inc"

void draw_neighbours(const Draws& draws, std::uint64_t first, double* values) {
  const Normal64 normal{{}, {draws.double_scaling.scale, draws.double_scaling.shift, 0, 0}};
  const std::uint64_t lane = first / Normal64::tile_size * tile_lanes + first % tile_lanes;
  for (int i = 0; i < most_neighbours; i += lanes_in<U64>) {
    U64 state = unless_zero(lane_state(draws.key, counting_from(lane + i)), instead_of_zero);
    for (auto turns = first % Normal64::tile_size / Normal64::turn_size; turns > 0; --turns)
      state = xorshift(xorshift(state));
    state = xorshift(state);
    const U64 words[] = {word_of(state), word_of(xorshift(state))};
    F64 pair[2];
    normal(words, pair);
    store(values + i, pair[first / tile_lanes % 2]);
  }
}

}  // namespace kindling::detail::short_vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail {
namespace short_vector {

HWY_EXPORT(draw_neighbours);

inline void dispatch(const Draws& draws, std::uint64_t first, double* values) {
  HWY_DYNAMIC_DISPATCH(draw_neighbours)(draws, first, values);
}

}  // namespace short_vector

void draw_neighbours(const Draws& draws, std::uint64_t first, double* values) {
  short_vector::dispatch(draws, first, values);
}

}  // namespace kindling::detail
#endif
