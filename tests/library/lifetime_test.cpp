// Kindling before, during and after Kokkos' life, which a program has only once.

#include <cstdlib>
#include <kindling/kokkos.hpp>
#ifdef WITH_HDF5
#include <kindling/hdf5.hpp>
#endif

#include "support.hpp"

namespace {

void expect_calls_to_throw(const kd::Tensor& survivor, const kd::Recipe& recipe) {
  EXPECT_ERROR(kd::randn(2), "finalized");
  EXPECT_ERROR(survivor.zero_(), "finalized");
  EXPECT_ERROR(survivor + survivor, "finalized");
  EXPECT_ERROR(survivor[0] = survivor[1], "finalized");
  EXPECT_ERROR(survivor.sum(), "finalized");
  EXPECT_ERROR(survivor.matmul(survivor), "finalized");
  EXPECT_ERROR(survivor.to_sparse(), "finalized");
  EXPECT_ERROR(kd::init::orthogonal_(survivor), "finalized");
  EXPECT_ERROR(recipe.materialize_into(survivor, {.extent = survivor.sizes()}), "finalized");
  EXPECT_ERROR(std::ostringstream() << recipe, "finalized");
  EXPECT_ERROR(kd::synchronize(), "finalized");
#ifdef WITH_HDF5
  EXPECT_ERROR(kd::hdf5::digest(survivor), "finalized");
  EXPECT_ERROR(kd::hdf5::write("lifetime.h5", "x", survivor), "finalized");
  EXPECT_ERROR(kd::hdf5::write("lifetime.h5", "x", recipe), "finalized");
#endif
}

}  // namespace

TEST(Lifetime, KokkosStartsQuietlyAndTensorsOutliveIt) {
  EXPECT_ERROR(kd::zeros(2), "has not started");
  const kd::Recipe recipe = kd::recipe::randn(1024, 1024);
  std::vector<kd::Tensor> survivors;
  {
    unsetenv("OMP_PROC_BIND");
    unsetenv("KOKKOS_DISABLE_WARNINGS");
    std::string words[] = {"program", "--kokkos-num-threads=2", "mine"};
    char* argv[] = {words[0].data(), words[1].data(), words[2].data(), nullptr};
    int argc = 3;
    testing::internal::CaptureStderr();
    const kd::ScopeGuard guard(argc, argv);
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    EXPECT_EQ(std::vector(argv, argv + argc + 1),
              (std::vector<char*>{words[0].data(), words[2].data(), nullptr}));
    {
      const kd::ScopeGuard nested;
    }
    for (const kd::Device device : kd::available_devices())
      survivors.push_back(recipe.materialize({.device = device}));
    survivors.push_back(kd::from_view(Kokkos::View<float**>("view", 1024, 1024)));
  }
  for (const kd::Tensor& survivor : survivors) expect_calls_to_throw(survivor, recipe);
  EXPECT_ERROR(kd::ScopeGuard(), "cannot start again");
  survivors.clear();
}
