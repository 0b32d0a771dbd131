// The proof of the GPUs' square root. It is a program of its own so that it is compiled optimised.

#include <gtest/gtest.h>

#include <cmath>
#include <kindling/random/detail/element.hpp>

namespace {

using namespace kindling::detail::scalar;

TEST(RootFromEstimate, IsExactForEveryEstimateThatAGpuMayGive) {
  // Scaling x by 4 scales every step exactly, so two binades stand for all.
  std::int64_t tried = 0;
  std::int64_t wrong = 0;
  for (U32 bits = bits_of(1.0F); bits < bits_of(4.0F); ++bits) {
    const float x = real_from(bits);
    const double exact = 1 / std::sqrt(double{x});
    const U32 nearest = bits_of(static_cast<float>(exact));
    for (U32 near = nearest - 5; near <= nearest + 5; ++near) {
      if (std::abs(real_from(near) - exact) > 0x1p-22 * exact) continue;
      ++tried;
      wrong += root_from_estimate(x, real_from(near)) == std::sqrt(x) ? 0 : 1;
    }
  }
  EXPECT_GT(tried, 5 << 24);
  EXPECT_EQ(wrong, 0);
}

TEST(RootFromEstimate, KeepsAZeroAndIsNotDisturbedByItsGuard) {
  for (const float zero : {0.0F, -0.0F})
    EXPECT_EQ(bits_of(root_from_estimate(zero, 1 / std::sqrt(above_zero))), bits_of(zero));
  const float least = minus_two_log(1 - 0x1p-24F);
  EXPECT_GE(least, 0x1p-24F);
  EXPECT_EQ(least + above_zero, least);
}

}  // namespace
