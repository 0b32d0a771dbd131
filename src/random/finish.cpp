// Truncates or exponentiates values, and rounds them to their dtype, with vectors.

#include "random/finish.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <span>

#include "backend/simd.hpp"
#include "core/dtype.hpp"
#include "loops/vectors.hpp"
#include "random/transforms.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "random/finish.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

#include "random/target_transforms.inc"

constexpr int truncated_at_once = 4096;

/// scalar::redraw for the normal proposal, with all the places making each attempt together.
template <class Real>
void redraw_together(const Distribution& distribution, Key key, std::int64_t first,
                     std::int32_t* places, int count, Real* values) {
  constexpr int width = lanes_in<U64>;
  const Normal64 normal{{}, scaling_of<double>(distribution)};
  alignas(64) std::uint64_t attempts[truncated_at_once + width];
  alignas(64) double drawn[truncated_at_once + width];
  std::int32_t refused[truncated_at_once + spare_places];
  for (int i = 0; i < count; ++i) attempts[i] = first + places[i];
  std::fill_n(attempts + count, width, 0);
  for (int i = 0; i < count; i += width)
    store(attempts + i, first_attempt(key, load(attempts + i)));
  while (count > 0) {
    for (int i = 0; i < count; i += width) {
      U64 word[2];
      F64 pair[2];
      store(attempts + i, take_attempt(load(attempts + i), word));
      normal(word, pair);
      store(drawn + i, pair[0]);
    }
    const int left =
        find_outside(drawn, count, distribution.truncation.a, distribution.truncation.b, refused);
    for (int i = 0; i < count; i += width)
      store(drawn + i,
            clamp(load(drawn + i), F64(normal.scaling.lowest), F64(normal.scaling.highest)));
    for (int i = 0; i < count; ++i) values[places[i]] = static_cast<Real>(drawn[i]);
    for (int i = 0; i < left; ++i) {
      places[i] = places[refused[i]];
      attempts[i] = attempts[refused[i]];
    }
    count = left;
  }
}

/// Clamps the values that lie between a bound and the dtype's last value within it, and says how
/// many places are left.
template <class Real>
int clamp_accepted(const Distribution& distribution, std::int32_t* places, int count,
                   Real* values) {
  int left = 0;
  for (const std::int32_t i : std::span(places, count)) {
    const double value = values[i];
    values[i] = static_cast<Real>(scalar::clamp(value, distribution.lowest, distribution.highest));
    places[left] = i;
    left += distribution.truncation.accepts(value) ? 0 : 1;
  }
  return left;
}

template <class Real>
void truncate_values(const Distribution& distribution, Key key, std::int64_t first,
                     std::int64_t count, Real* values) {
  std::int32_t places[truncated_at_once + spare_places];
  const auto accepts_beyond = [&](double bound, Real direction) {
    return distribution.truncation.accepts(std::nextafter(static_cast<Real>(bound), direction));
  };
  const bool has_margin = accepts_beyond(distribution.lowest, -INFINITY) ||
                          accepts_beyond(distribution.highest, INFINITY);
  for (; count > 0; count -= truncated_at_once, first += truncated_at_once) {
    const auto piece = static_cast<int>(std::min<std::int64_t>(count, truncated_at_once));
    int outside = find_outside(values, piece, static_cast<Real>(distribution.lowest),
                               static_cast<Real>(distribution.highest), places);
    if (distribution.truncation.proposal == Truncation::Proposal::normal) {
      if (has_margin) outside = clamp_accepted(distribution, places, outside, values);
      redraw_together(distribution, key, first, places, outside, values);
    } else {
      for (const std::int32_t i : std::span(places, outside))
        values[i] = scalar::truncate(distribution, key, first + i, values[i]);
    }
    values += piece;
  }
}

template <class Real>
void exponentiate(Real* values, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i)
    values[i] = static_cast<Real>(scalar::exact_exp(values[i]));
}

template <class Half>
void round_to_half(const float* values, std::int64_t count, Half* out) {
  std::int64_t i = 0;
  for (; i + lanes_in<F32> <= count; i += lanes_in<F32>) store(out + i, load(values + i));
  std::copy(values + i, values + count, out + i);
}

void finish_reals(const Distribution& distribution, Key key, std::int64_t first, std::int64_t count,
                  void* values, void* out) {
  auto* singles = static_cast<float*>(values);
  if (distribution.truncated() && distribution.dtype == float64) {
    truncate_values(distribution, key, first, count, static_cast<double*>(values));
  } else if (distribution.truncated()) {
    truncate_values(distribution, key, first, count, singles);
  } else if (distribution.exponentiated && distribution.dtype == float64) {
    exponentiate(static_cast<double*>(values), count);
  } else if (distribution.exponentiated) {
    exponentiate(singles, count);
  }
  if (distribution.dtype == float16)
    return round_to_half(singles, count, static_cast<Float16*>(out));
  if (distribution.dtype == bfloat16)
    return round_to_half(singles, count, static_cast<BFloat16*>(out));
  if (out != values) std::memcpy(out, values, count * element_size(distribution.dtype));
}

}  // namespace kindling::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail {

HWY_EXPORT(finish_reals);

void finish_reals(const Distribution& distribution, Key key, std::int64_t first, std::int64_t count,
                  void* values, void* out) {
  HWY_DYNAMIC_DISPATCH(finish_reals)(distribution, key, first, count, values, out);
}

}  // namespace kindling::detail
#endif
