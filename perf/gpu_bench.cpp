// Times Kindling on a GPU beside its ceiling and its peers, and prints the ratios.
// Usage: kindling_gpu_bench [ELEMENTS]

#include <Kokkos_Random.hpp>
#include <algorithm>
#include <cstdio>
#include <functional>
#include <iostream>
#include <kindling/kokkos.hpp>
#include <map>
#include <vector>
#ifdef WITH_CURAND
#include <curand.h>
#endif

namespace kd = kindling;
using Gpu = Kokkos::DefaultExecutionSpace;
using Values = Kokkos::View<float*>;

/// The loop that an application would write, at its best: one state for many values, whose stores
/// coalesce.
struct PoolNormals {
  static constexpr std::int64_t values_a_state = 256;
  Kokkos::Random_XorShift64_Pool<Gpu> pool;
  Values values;

  std::int64_t items() const { return static_cast<std::int64_t>(values.size()) / values_a_state; }
  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    auto generator = pool.get_state();
    const std::size_t stride = values.size() / values_a_state;
    for (std::size_t i = item; i < values.size(); i += stride)
      values(i) = static_cast<float>(generator.normal());
    pool.free_state(generator);
  }
};

namespace {

using Cases = std::map<std::string, std::function<void()>>;

struct Target {
  const char* ours;
  const char* against;
  double least;
};

constexpr Target targets[] = {{"randn", "deep_copy", 0.9},
                              {"zeros", "deep_copy", 0.98},
                              {"randn", "curand", 1},
                              {"randn", "kokkos_pool", 1}};

void add_curand([[maybe_unused]] Cases& cases, [[maybe_unused]] const Values& values) {
#ifdef WITH_CURAND
  const auto check = [](curandStatus_t status) {
    if (status != CURAND_STATUS_SUCCESS)
      throw std::runtime_error("cuRAND failed with status " + std::to_string(status));
  };
  curandGenerator_t made = nullptr;
  check(curandCreateGenerator(&made, CURAND_RNG_PSEUDO_PHILOX4_32_10));
  const std::shared_ptr<curandGenerator_st> generator(made, curandDestroyGenerator);
  cases["curand"] = [=] {
    check(curandGenerateNormal(generator.get(), values.data(), values.size(), 0, 1));
  };
#endif
}

/// The cases take turns, so that a change in the GPU's clock meets all alike. The first round warms
/// up.
std::map<std::string, double> median_seconds(const Cases& cases) {
  constexpr int rounds = 11;
  std::map<std::string, std::vector<double>> times;
  for (int round = 0; round <= rounds; ++round) {
    for (const auto& [name, work] : cases) {
      const Kokkos::Timer timer;
      work();
      Kokkos::fence();
      if (round > 0) times[name].push_back(timer.seconds());
    }
  }
  std::map<std::string, double> medians;
  for (auto& [name, seconds] : times) {
    std::sort(seconds.begin(), seconds.end());
    medians[name] = seconds[rounds / 2];
  }
  return medians;
}

void measure(std::int64_t count) {
  const Values values("values", count);
  const kd::Tensor out = kd::from_view(values);
  const kd::Tensor halves = kd::from_view(
      Kokkos::View<kd::BFloat16*>(reinterpret_cast<kd::BFloat16*>(values.data()), 2 * count));
  const PoolNormals pool{{1}, values};
  Cases cases{{"deep_copy", [&] { Kokkos::deep_copy(Gpu(), values, 1.5F); }},
              {"zeros", [&] { out.zero_(); }},
              {"rand", [&] { out.uniform_(); }},
              {"randn", [&] { out.normal_(); }},
              {"randn_bfloat16", [&] { halves.normal_(); }},
              {"kokkos_pool", [&] { Kokkos::parallel_for("pool normals", pool.items(), pool); }}};
  add_curand(cases, values);

  const auto seconds = median_seconds(cases);
  for (const auto& [name, time] : seconds)
    std::printf("%-16s %10.4g GB/s\n", name.c_str(), 4e-9 * static_cast<double>(count) / time);
  for (const auto& [ours, against, least] : targets) {
    if (!seconds.contains(against)) {
      std::printf("%s / %s: not in this build\n", ours, against);
      continue;
    }
    const double ratio = seconds.at(against) / seconds.at(ours);
    std::printf("%s / %s: %.3f, target %.2f, %s\n", ours, against, ratio, least,
                ratio >= least ? "met" : "missed");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const kd::ScopeGuard guard(argc, argv);
  const std::int64_t count = argc > 1 ? std::atoll(argv[1]) : std::int64_t{1} << 30;
  if (count <= 0 || count % PoolNormals::values_a_state != 0)
    throw std::runtime_error("ELEMENTS must be a positive multiple of 256");
  measure(count);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
