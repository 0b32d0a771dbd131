// What only a simulated device can show: how often Kindling waits for it, and that it catches
// faults.

#include <kindling/kokkos.hpp>

#include "../library/support.hpp"
#include "activity.hpp"
#include "memory.hpp"

using simulated::activity;

struct Store {
  float* to;
  KOKKOS_FUNCTION void operator()(int i) const { to[i] = 1; }
};

struct UnknownInstruction {
  unsigned* to;
  KOKKOS_FUNCTION void operator()([[maybe_unused]] int i) const {
    KOKKOS_IF_ON_DEVICE((asm volatile("mad24.lo.u32 %0, %1, 3, 1;" : "=r"(to[i]) : "r"(i));))
  }
};

namespace {

template <class Kernel>
void run_now(int items, const Kernel& kernel) {
  Kokkos::parallel_for("test", items, kernel);
  Kokkos::fence();
}

TEST(SimulatorDeathTest, FaultsWhereAGpuWould) {
  const kd::Tensor on_gpu = kd::zeros(8, {.device = "cuda"});
  const kd::Tensor on_host = kd::zeros(8, {.device = "cpu"});
  EXPECT_EXIT(*static_cast<volatile float*>(on_gpu.data_ptr()) = 1,
              testing::KilledBySignal(SIGSEGV), "");
  EXPECT_DEATH(run_now(9, Store{on_gpu.data<float>()}), "out of bounds");
  EXPECT_DEATH(run_now(8, Store{on_host.data<float>()}), "pageable memory");
}

TEST(SimulatorDeathTest, NamesAnInstructionThatItDoesNotKnow) {
  const Kokkos::View<unsigned*> out("out", 1);
  EXPECT_DEATH(run_now(1, UnknownInstruction{out.data()}),
               "does not know the instruction mad24.lo.u32, in .*UnknownInstruction");
}

TEST(Simulator, WorkWaitsForAFence) {
  const Kokkos::View<float*, Kokkos::SharedHostPinnedSpace> values("values", 4);
  kd::fill(Kokkos::Cuda(), values, kd::recipe::ones({4}));
  EXPECT_EQ(values(3), 0);
  kd::synchronize();
  EXPECT_EQ(values(3), 1);
}

TEST(Gpu, ScalarsAndTemporariesCostNoCopyAllocationOrWait) {
  const kd::Tensor x = kd::ones(1000, {.device = "cuda"});
  const kd::Tensor one = kd::ones({}, {.device = "cpu"});
  EXPECT_EQ(values_of(x * 2 + one), std::vector<double>(1000, 3));
  // At a file's first launch, Kokkos copies the addresses of its locks to the device.
  x.copy_(one);
  activity = {};
  const kd::Tensor y = x * 4 + one;
  EXPECT_EQ(activity.launches, 2);
  x.copy_(one * 7);
  EXPECT_EQ(activity.allocations, 0);
  EXPECT_EQ(activity.waits, 0);
  EXPECT_EQ(activity.bytes_to_device, 0);
  EXPECT_EQ(values_of(x + y), std::vector<double>(1000, 12));
}

TEST(Gpu, AnEmptyTensorIsFreeOfItsMemorysEarlierWork) {
  const void* earlier = kd::ones(777, {.device = "cuda"}).data_ptr();
  const kd::Tensor empty = kd::empty(777, {.device = "cuda"});
  ASSERT_EQ(empty.data_ptr(), earlier);
  const auto own = Kokkos::Experimental::partition_space(Kokkos::Cuda(), std::vector<int>{1})[0];
  kd::fill(own, kd::as_view<float*>(empty), kd::recipe::full({777}, 2.0));
  own.fence();
  EXPECT_EQ(values_of(empty), std::vector<double>(777, 2));
}

TEST(Gpu, SpareMemoryIsGivenUpOnDemandAndWhenShort) {
  const auto bytes = [](std::int64_t count) {
    return kd::empty(count, {.dtype = kd::uint8, .device = "cuda"});
  };
  bytes(4321);
  kd::empty_cache();
  activity = {};
  bytes(4321);
  EXPECT_EQ(activity.allocations, 1);
  constexpr auto whole = static_cast<std::int64_t>(simulated::memory_bytes);
  bytes(whole / 16);
  EXPECT_EQ(bytes(whole / 32 * 31).numel(), whole / 32 * 31);
  EXPECT_ERROR(bytes(whole + 1), "bytes of Cuda memory");
}

TEST(Gpu, ALargeBlockIsKeptOnlyOnceItsSizeRecurs) {
  const auto allocations_for = [](std::int64_t share, int repeats) {
    kd::empty_cache();
    activity = {};
    for (int i = 0; i < repeats; ++i)
      kd::empty(simulated::memory_bytes / share, {.dtype = kd::uint8, .device = "cuda"});
    return activity.allocations;
  };
  EXPECT_EQ(allocations_for(32, 4), 1);
  EXPECT_EQ(allocations_for(10, 4), 2);
  EXPECT_EQ(allocations_for(7, 3), 3);
}

TEST(Gpu, AThreadTakesSeveralElements) {
  constexpr std::int64_t count = 1 << 17;
  const kd::Tensor x = kd::ones(count, {.device = "cuda"});
  const std::function<kd::Tensor()> calls[] = {
      [&] { return x * 2; }, [&] { return kd::arange(count, {.device = "cuda"}); },
      [&] { return kd::exponential(1, {count}, {.device = "cuda"}); },
      [&] { return kd::gaussian_field({count}, {.len_scale = 2}, {.device = "cuda"}); }};
  for (const auto& call : calls) {
    activity = {};
    call();
    EXPECT_LE(activity.threads, activity.launches * count / 4);
  }
}

TEST(Gpu, AThinFieldTakesNoMoreThanTheStatedMemory) {
  const kd::Recipe field =
      kd::recipe::gaussian_field({2, 2, 1 << 18}, {.len_scale = 30}, {.dtype = kd::float64});
  kd::empty_cache();
  activity = {};
  const kd::Tensor made = field.materialize({.device = "cuda"});
  EXPECT_LE(activity.bytes_allocated, 300 << 20);
  EXPECT_TRUE(kd::equal(made.to("cpu"), field.materialize({.device = "cpu"})));
}

TEST(Gpu, ShortRowsLaunchFewThreads) {
  const Kokkos::View<float* [3]> view("view", 10'000);
  activity = {};
  kd::fill(Kokkos::Cuda(), view, kd::recipe::randn({10'000, 3}));
  EXPECT_LE(activity.threads, 2'048);
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const kd::ScopeGuard guard(argc, argv);
  return RUN_ALL_TESTS();
}
