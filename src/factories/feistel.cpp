// Runs a Feistel network on vectors of indices.

#include "factories/feistel.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "backend/simd.hpp"
#include "random/transforms.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "factories/feistel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

#include "random/target_transforms.inc"
#define KINDLING_LANE_FUNCTION HWY_INLINE
#include "factories/feistel.inc"
#undef KINDLING_LANE_FUNCTION

void permute_run(const Feistel& network, std::int64_t first, std::int64_t count,
                 std::int64_t* out) {
  const Feistel local = network;
  auto* values = reinterpret_cast<std::uint64_t*>(out);
  std::int64_t i = 0;
  for (; i + lanes_in<U64> <= count; i += lanes_in<U64>) {
    store(values + i, feistel(local, counting_from(first + i)));
  }
  for (; i < count; ++i) values[i] = scalar::feistel(local, first + i);
  for (i = 0; i < count; ++i) {
    if (values[i] >= local.size) values[i] = scalar::walk_into_range(local, values[i]);
  }
}

}  // namespace kindling::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail {

HWY_EXPORT(permute_run);

void permute_run(const Feistel& network, std::int64_t first, std::int64_t count,
                 std::int64_t* out) {
  HWY_DYNAMIC_DISPATCH(permute_run)(network, first, count, out);
}

}  // namespace kindling::detail
#endif
