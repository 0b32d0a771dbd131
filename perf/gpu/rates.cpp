// Times every factory on a GPU, beside the ceiling of its memory and beside its peers.
// Usage: kindling_gpu_rates ELEMENTS [FILE]    (the file has lines of PyTorch's seconds and a name)

#include <Kokkos_Random.hpp>
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <functional>
#include <iostream>
#include <kindling/kokkos.hpp>
#include <map>

#include "cases.hpp"

// The vendors' generators are taken from their headers, so that no library has to travel.
#if defined(KOKKOS_ENABLE_CUDA) && __has_include(<curand_kernel.h>)
#include <curand_kernel.h>
#define VENDOR "cuRAND"
#define VENDOR_STATE curandStatePhilox4_32_10_t
#define VENDOR_CALL(of_curand, of_rocrand) curand_##of_curand
#elif defined(KOKKOS_ENABLE_HIP) && __has_include(<rocrand/rocrand_kernel.h>)
#include <rocrand/rocrand_kernel.h>
#define VENDOR "rocRAND"
#define VENDOR_STATE rocrand_state_philox4x32_10
#define VENDOR_CALL(of_curand, of_rocrand) rocrand_##of_rocrand
#else
#define VENDOR "no vendor"
#endif

using Gpu = Kokkos::DefaultExecutionSpace;

struct alignas(16) Sixteen {
  std::uint64_t halves[2];
};
using Vectors = Kokkos::View<Sixteen*>;

/// A thread stores 16 bytes at a time, and neighbouring threads store neighbouring ones.
struct WideFill {
  static constexpr int stores = 4;
  Vectors vectors;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const std::size_t first = item / 256 * 256 * stores + item % 256;
    for (std::size_t i = first; i < first + std::size_t{256} * stores; i += 256) {
      if (i < vectors.size()) vectors(i) = {{1, 2}};
    }
  }
};

/// The loop that an application would write, at its best: one state for many values, whose stores
/// coalesce.
struct PoolNormals {
  Kokkos::Random_XorShift64_Pool<Gpu> pool;
  Kokkos::View<float*> values;
  std::int64_t threads;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    auto generator = pool.get_state();
    for (std::size_t i = item; i < values.size(); i += threads)
      values(i) = static_cast<float>(generator.normal());
    pool.free_state(generator);
  }
};

#ifdef VENDOR_STATE
enum class Draw : std::uint8_t { normal, uniform, normal64, uniform64, log_normal };

/// The same loop with the vendor's Philox, 16 bytes at a time.
template <Draw Kind>
struct VendorDraws {
  Vectors vectors;
  std::int64_t threads;

  KOKKOS_FUNCTION void operator()([[maybe_unused]] std::int64_t item) const {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
    VENDOR_STATE state;
    VENDOR_CALL(init, init)(7, item, 0, &state);
    for (std::size_t i = item; i < vectors.size(); i += threads) {
      const auto store = [&](const auto& values) { memcpy(&vectors(i), &values, sizeof(Sixteen)); };
      if (Kind == Draw::normal) store(VENDOR_CALL(normal4, normal4)(&state));
      if (Kind == Draw::uniform) store(VENDOR_CALL(uniform4, uniform4)(&state));
      if (Kind == Draw::normal64) store(VENDOR_CALL(normal2_double, normal_double2)(&state));
      if (Kind == Draw::uniform64) store(VENDOR_CALL(uniform2_double, uniform_double2)(&state));
      if (Kind == Draw::log_normal) store(VENDOR_CALL(log_normal4, log_normal4)(&state, 0, 1));
    }
#endif
  }
};
#endif

namespace {

using Work = std::map<std::string, std::function<void()>>;
using Seconds = std::map<std::string, double>;

void add_vendor([[maybe_unused]] Work& work, [[maybe_unused]] const Vectors& doubles) {
#ifdef VENDOR_STATE
  const Vectors singles(doubles.data(), doubles.size() / 2);
  const std::int64_t threads = Gpu().concurrency();
  const auto add = [&](const std::string& name, const auto& kernel) {
    work["vendor " + name] = [=] { Kokkos::parallel_for(VENDOR, threads, kernel); };
  };
  for (const char* name : {"randn", "randn philox"})
    add(name, VendorDraws<Draw::normal>{singles, threads});
  for (const char* name : {"rand", "rand philox"})
    add(name, VendorDraws<Draw::uniform>{singles, threads});
  add("randn float64", VendorDraws<Draw::normal64>{doubles, threads});
  add("rand float64", VendorDraws<Draw::uniform64>{doubles, threads});
  add("log_normal", VendorDraws<Draw::log_normal>{singles, threads});
#endif
}

void set_bytes([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#if defined(KOKKOS_ENABLE_CUDA)
  if (cudaMemsetAsync(data, 0, bytes, Gpu().cuda_stream()) == cudaSuccess) return;
#elif defined(KOKKOS_ENABLE_HIP)
  if (hipMemsetAsync(data, 0, bytes, Gpu().hip_stream()) == hipSuccess) return;
#endif
  throw std::runtime_error("the GPU's memset failed");
}

/// The cases take turns, so that a change in the GPU's clock meets all alike. The first round warms
/// up.
Seconds median_seconds(const Work& all) {
  constexpr int rounds = 7;
  std::map<std::string, std::vector<double>> times;
  for (int round = 0; round <= rounds; ++round) {
    for (const auto& [name, work] : all) {
      const Kokkos::Timer timer;
      work();
      Kokkos::fence();
      if (round > 0) times[name].push_back(timer.seconds());
    }
  }
  Seconds medians;
  for (auto& [name, seconds] : times) {
    std::sort(seconds.begin(), seconds.end());
    medians[name] = seconds[rounds / 2];
  }
  return medians;
}

Seconds measure(const std::vector<Case>& cases, std::int64_t count) {
  const Vectors room("values", count / 2);
  const Vectors singles(room.data(), count / 4);
  const PoolNormals pool{
      {1}, Kokkos::View<float*>(reinterpret_cast<float*>(room.data()), count), Gpu().concurrency()};
  Work work{
      {"memset", [&] { set_bytes(room.data(), 4 * count); }},
      {"wide fill",
       [&] { Kokkos::parallel_for("wide fill", (count / 4096 + 1) * 256, WideFill{singles}); }},
      {"pool", [&] { Kokkos::parallel_for("pool normals", pool.threads, pool); }}};
  add_vendor(work, room);
  std::map<kd::DType, kd::Tensor> outs;
  for (const Case& each : cases) {
    const kd::Recipe& recipe = each.recipe;
    if (!outs.contains(recipe.dtype()))
      outs.emplace(recipe.dtype(), kd::empty(count, {.dtype = recipe.dtype(),
                                                     .device = kd::available_devices().back()}));
    work[each.name] = [&recipe, out = outs.at(recipe.dtype()).view(recipe.sizes())] {
      recipe.materialize_into(out, {.extent = recipe.sizes()});
    };
  }
  return median_seconds(work);
}

void print_target(const std::string& what, double ratio, double least) {
  std::printf("%s: %.3f, target %.2f, %s\n", what.c_str(), ratio, least,
              ratio >= least ? "met" : "missed");
}

void print(const std::vector<Case>& cases, std::int64_t count, const Seconds& seconds) {
  const auto gigabytes = [](std::int64_t bytes, double time) {
    return 1e-9 * static_cast<double>(bytes) / time;
  };
  const double by_memset = gigabytes(4 * count, seconds.at("memset"));
  const double by_kernel = gigabytes(4 * count, seconds.at("wide fill"));
  const double ceiling = std::max(by_memset, by_kernel);
  std::printf(
      "The ceiling is %.4g GB/s, the better of a memset (%.4g) and a fill of 16 bytes (%.4g).\n",
      ceiling, by_memset, by_kernel);
  std::printf("The last three columns are our rate over theirs.\n\n%-18s%10s%10s%10s%10s%10s\n", "",
              "G/s", "GB/s", "ceiling", VENDOR, "PyTorch");
  std::map<std::string, double> of_ceiling;
  std::vector<std::pair<double, std::string>> of_pytorch;
  for (const auto& [name, recipe] : cases) {
    const double ours = seconds.at(name);
    of_ceiling[name] = gigabytes(recipe.nbytes(), ours) / ceiling;
    std::printf("%-18s%10.4g%10.4g%10.3f", name.c_str(), gigabytes(count, ours),
                of_ceiling[name] * ceiling, of_ceiling[name]);
    for (const char* peer : {"vendor ", "torch "}) {
      const auto theirs = seconds.find(peer + name);
      theirs == seconds.end() ? std::printf("%10s", "-")
                              : std::printf("%10.3f", theirs->second / ours);
    }
    std::printf("\n");
    if (seconds.contains("torch " + name))
      of_pytorch.emplace_back(seconds.at("torch " + name) / ours, name);
  }
  std::printf("\n");
  print_target("randn / the ceiling", of_ceiling.at("randn"), 0.9);
  print_target("zeros / the ceiling", of_ceiling.at("zeros"), 0.98);
  print_target("randn / a Kokkos pool's normal()", seconds.at("pool") / seconds.at("randn"), 1);
  if (of_pytorch.empty()) return;
  const auto [ratio, name] = std::ranges::min(of_pytorch);
  print_target("the worst factory, " + name + " / PyTorch", ratio, 1);
}

}  // namespace

int main(int argc, char** argv) try {
  const kd::ScopeGuard guard(argc, argv);
  if (argc < 2) throw std::runtime_error("usage: kindling_gpu_rates ELEMENTS [FILE]");
  const std::int64_t count = elements_from(argv[1]);
  const kd::Shape size = shape_for(count);
  if (size[0] * size[1] != count) throw std::runtime_error("expected ELEMENTS to be a power of 4");
  const std::vector<Case> cases = cases_of(size);
  Seconds seconds = measure(cases, count);
  std::ifstream of_pytorch(argc > 2 ? argv[2] : "");
  std::string name;
  for (double time = 0; of_pytorch >> time >> std::ws && std::getline(of_pytorch, name);)
    seconds["torch " + name] = time;
  std::cout << "Kindling " << kd::version() << ", " << count << " elements\n";
  Gpu().print_configuration(std::cout);
  print(cases, count, seconds);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
