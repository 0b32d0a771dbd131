// Compares with vectors, and lists places with few branches that depend on a value.

#include "fill/outside.hpp"

#include <bit>

#include "backend/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fill/outside.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A bit for each of 64 values.
template <class Real>
HWY_INLINE std::uint64_t bits_outside(const Real* values, Real lowest, Real highest) {
  const hn::ScalableTag<Real> tag;
  constexpr int lanes = hn::MaxLanes(tag);
  std::uint64_t inside = 0;
#pragma GCC unroll 16
  for (int i = 0; i < 64; i += lanes) {
    const auto x = hn::LoadU(tag, values + i);
    std::uint64_t bits = 0;
    hn::StoreMaskBits(tag,
                      hn::And(hn::Ge(x, hn::Set(tag, lowest)), hn::Le(x, hn::Set(tag, highest))),
                      reinterpret_cast<std::uint8_t*>(&bits));
    inside |= bits << i;
  }
  return ~inside;
}

template <class Real>
int outside(const Real* values, int count, Real lowest, Real highest, std::int32_t* places) {
  // Without it the compiler branches on whether any bit is left.
  constexpr std::uint64_t last_bit = std::uint64_t{1} << 63;
  int found = 0;
  int i = 0;
  for (; i + 64 <= count; i += 64) {
    std::uint64_t bits = bits_outside(values + i, lowest, highest);
    std::int32_t* next = places + found;
    found += std::popcount(bits);
    // Several at a time, wanted or not, so that this loop seldom turns twice.
    do {
#pragma GCC unroll 8
      for (int k = 0; k < spare_places; ++k, bits &= bits - 1)
        *next++ = i + std::countr_zero(bits | last_bit);
    } while (bits != 0);
  }
  for (; i < count; ++i) {
    places[found] = i;
    found += values[i] >= lowest && values[i] <= highest ? 0 : 1;
  }
  return found;
}

int singles_outside(const float* values, int count, float lowest, float highest,
                    std::int32_t* places) {
  return outside(values, count, lowest, highest, places);
}

int doubles_outside(const double* values, int count, double lowest, double highest,
                    std::int32_t* places) {
  return outside(values, count, lowest, highest, places);
}

}  // namespace kindling::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail {

HWY_EXPORT(singles_outside);
HWY_EXPORT(doubles_outside);

int find_outside(const float* values, int count, float lowest, float highest,
                 std::int32_t* places) {
  return HWY_DYNAMIC_DISPATCH(singles_outside)(values, count, lowest, highest, places);
}

int find_outside(const double* values, int count, double lowest, double highest,
                 std::int32_t* places) {
  return HWY_DYNAMIC_DISPATCH(doubles_outside)(values, count, lowest, highest, places);
}

}  // namespace kindling::detail
#endif
