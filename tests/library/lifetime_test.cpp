// A program of its own, because Kokkos starts and ends only once.

#include <kindling/kokkos.hpp>

#include "support.hpp"

TEST(Lifetime, CallsOutsideKokkosThrowAndTensorsOutliveIt) {
  EXPECT_ERROR(kd::zeros(2), "has not started");
  std::vector<kd::Tensor> survivors;
  {
    const kd::ScopeGuard guard;
    {
      const kd::ScopeGuard nested;
    }
    for (const kd::Device device : kd::available_devices())
      survivors.push_back(kd::randn(1 << 21, {.device = device}));
    survivors.push_back(kd::from_view(Kokkos::View<float*>("view", 8)));
  }
  EXPECT_ERROR(kd::randn(2), "finalized");
  EXPECT_ERROR(survivors[0].zero_(), "finalized");
  EXPECT_ERROR(survivors[0] + survivors[0], "finalized");
  EXPECT_ERROR(kd::ScopeGuard(), "cannot start again");
  survivors.clear();
}
