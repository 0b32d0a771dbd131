// Truncates values and rounds them to their dtype, with vectors.

#include "random/finish.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "backend/simd.hpp"
#include "random/transforms/scalar.hpp"
#include "tensor/element.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "random/finish.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

#include "random/transforms/target_transforms.inc"

template <class Real>
void truncate_values(const Distribution& distribution, Key key, std::int64_t first,
                     std::int64_t count, Real* values) {
  const auto lowest = static_cast<Real>(distribution.lowest);
  const auto highest = static_cast<Real>(distribution.highest);
  int outside = 0;
  for (std::int64_t i = 0; i < count; ++i) outside += (values[i] < lowest) + (values[i] > highest);
  for (std::int64_t i = 0; outside > 0; ++i) {
    if (values[i] < lowest || values[i] > highest) {
      values[i] = scalar::truncate(distribution, key, first + i, values[i]);
      --outside;
    }
  }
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
  }
  if (distribution.dtype == float16)
    return round_to_half(singles, count, static_cast<Float16*>(out));
  if (distribution.dtype == bfloat16)
    return round_to_half(singles, count, static_cast<BFloat16*>(out));
  std::memcpy(out, values, count * element_size(distribution.dtype));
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

void finish_integers(DType dtype, const std::int64_t* values, std::int64_t count, void* out) {
  visit_dtype(dtype, [&](auto element) {
    using To = decltype(element);
    std::transform(values, values + count, static_cast<To*>(out),
                   [](std::int64_t value) { return convert<To>(value); });
  });
}

}  // namespace kindling::detail
#endif
