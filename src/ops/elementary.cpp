// exp, log and tanh on runs of floats, from Highway's math.

#include <algorithm>
#include <cmath>
#include <limits>

#include "backend/simd.hpp"
#include "ops/operands.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/elementary.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After foreach_target.h, as every Highway header must be.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Highway's functions hold only within a range, so the C library does what lies outside it.
void apply_to_floats(Elementary function, float* out, const float* x, std::int64_t count) {
  constexpr float largest = std::numeric_limits<float>::max();
  const float least = function == Elementary::log ? std::numeric_limits<float>::min() : -87;
  const float greatest = function == Elementary::log ? largest : 87;
  const hn::ScalableTag<float> tag;
  constexpr std::int64_t lanes = hn::MaxLanes(tag);
  for (std::int64_t first = 0; first < count; first += lanes) {
    // A short vector at the end is padded, so that a value does not depend on its place.
    const std::int64_t used = std::min(lanes, count - first);
    alignas(64) float padded[lanes] = {};
    if (used < lanes) std::copy_n(x + first, used, padded);
    const auto given = hn::LoadU(tag, used < lanes ? padded : x + first);
    const auto inside =
        hn::And(hn::Ge(given, hn::Set(tag, least)), hn::Le(given, hn::Set(tag, greatest)));
    hn::StoreU(function == Elementary::exp   ? hn::Exp(tag, given)
               : function == Elementary::log ? hn::Log(tag, given)
                                             : hn::Tanh(tag, given),
               tag, used < lanes ? padded : out + first);
    if (used < lanes) std::copy_n(padded, used, out + first);
    for (std::int64_t i = first; !hn::AllTrue(tag, inside) && i < first + used; ++i) {
      if (x[i] >= least && x[i] <= greatest) continue;
      out[i] = function == Elementary::exp   ? std::exp(x[i])
               : function == Elementary::log ? std::log(x[i])
                                             : std::tanh(x[i]);
    }
  }
}

}  // namespace kindling::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail {

HWY_EXPORT(apply_to_floats);

void apply_to_floats(Elementary function, float* out, const float* x, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(apply_to_floats)(function, out, x, count);
}

}  // namespace kindling::detail
#endif
