// Makes a lattice's noise with vectors.

#include "recipe/fields/noise.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "backend/simd.hpp"
#include "random/transforms/scalar.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recipe/fields/noise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

#include "random/transforms/target_transforms.inc"

/// In passes, so that the processor overlaps the chains of each.
void draw_noise(std::uint64_t* words, const std::uint64_t* seconds, std::int64_t count,
                float* out) {
  constexpr int most = 16 * noise_batch;
  alignas(64) float pairs[2][most];
  alignas(64) std::uint32_t turns[most];
  for (; count > 0; count -= most, words += most, seconds += most, out += 2 * most) {
    const auto piece = static_cast<int>(std::min<std::int64_t>(count, most));
    for (int i = 0; i < piece; i += lanes_in<U64>) store(words + i, mix(load(words + i)));
    for (int i = 0; i < piece; i += lanes_in<U64>)
      store(words + i, mix(load(words + i) ^ load(seconds + i)));
    for (int i = 0; i < piece; i += lanes_in<U32>) {
      U32 halves[2];
      load_halves(words + i, halves[0], halves[1]);
      store(pairs[0] + i, minus_two_log(Normal32::uniform(halves)));
      store(turns + i, Normal32::turn(halves));
    }
    for (int i = 0; i < piece; i += lanes_in<U32>) {
      F32 pair[2];
      standard_pair(root(load(pairs[0] + i)), load(turns + i), pair);
      store(pairs[0] + i, pair[0]);
      store(pairs[1] + i, pair[1]);
    }
    for (std::int64_t i = 0; i < piece; ++i) {
      out[2 * i] = pairs[0][i];
      out[2 * i + 1] = pairs[1][i];
    }
  }
}

}  // namespace kindling::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail {

HWY_EXPORT(draw_noise);

void draw_noise(std::uint64_t* words, const std::uint64_t* seconds, std::int64_t count,
                float* out) {
  HWY_DYNAMIC_DISPATCH(draw_noise)(words, seconds, count, out);
}

}  // namespace kindling::detail
#endif
