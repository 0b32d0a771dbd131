// Multiplies and adds with vectors, for the digest.

#include "job/digest_kernel.hpp"

#include <array>
#include <cstring>

#include "backend/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "job/digest_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Unit>
std::uint64_t sum_of(const Unit* units, std::int64_t count, const std::uint32_t* weights,
                     [[maybe_unused]] const std::uint32_t* next_weights) {
  std::uint64_t total = 0;
  std::int64_t i = 0;
#if HWY_NATIVE_FMA
  const hn::ScalableTag<std::uint32_t> narrow;
  const hn::ScalableTag<std::uint64_t> wide;
  constexpr std::int64_t lanes = hn::MaxLanes(narrow);
  auto even = hn::Zero(wide);
  auto odd = hn::Zero(wide);
#pragma GCC unroll 4
  for (; i + lanes <= count; i += lanes) {
    hn::Vec<decltype(narrow)> values;
    if constexpr (sizeof(Unit) == 4) {
      values = hn::LoadU(narrow, units + i);
    } else {
      values = hn::PromoteTo(narrow, hn::LoadU(hn::Rebind<Unit, decltype(narrow)>(), units + i));
    }
    const auto odd_values = hn::BitCast(narrow, hn::ShiftRight<32>(hn::BitCast(wide, values)));
    even = hn::Add(even, hn::MulEven(values, hn::LoadU(narrow, weights + i)));
    odd = hn::Add(odd, hn::MulEven(odd_values, hn::LoadU(narrow, next_weights + i)));
  }
  // SumOfLanes may not wrap: with AVX-512, GCC adds its last two as signed integers.
  std::array<std::uint64_t, hn::MaxLanes(wide)> sums;
  hn::StoreU(hn::Add(even, odd), wide, sums.data());
  for (const std::uint64_t sum : sums) total += sum;
#endif
  for (; i < count; ++i) {
    Unit unit;
    std::memcpy(&unit, units + i, sizeof unit);
    total += std::uint64_t{unit} * weights[i];
  }
  return total;
}

std::uint64_t weighted_sum(const void* units, std::int64_t unit_bytes, std::int64_t count,
                           const std::uint32_t* weights, const std::uint32_t* next_weights) {
  if (unit_bytes == 1)
    return sum_of(static_cast<const std::uint8_t*>(units), count, weights, next_weights);
  if (unit_bytes == 2)
    return sum_of(static_cast<const std::uint16_t*>(units), count, weights, next_weights);
  return sum_of(static_cast<const std::uint32_t*>(units), count, weights, next_weights);
}

}  // namespace kindling::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail {

HWY_EXPORT(weighted_sum);

std::uint64_t weighted_sum(const void* units, std::int64_t unit_bytes, std::int64_t count,
                           const std::uint32_t* weights, const std::uint32_t* next_weights) {
  return HWY_DYNAMIC_DISPATCH(weighted_sum)(units, unit_bytes, count, weights, next_weights);
}

}  // namespace kindling::detail
#endif
