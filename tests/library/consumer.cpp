// An application's kernels, to be built with any flags: they must give the library's bits.
//   consumer                       compares, and prints what differs
//   consumer print                 prints a KeyedPool's values, for test_kernels.py
//   consumer stray-index|stray-id  does what Kokkos' bounds checking must catch

#include <cstring>
#include <iomanip>
#include <kindling/sampler.hpp>

#include "fnv_hash.hpp"
#include "pinned_bits.hpp"

namespace kd = kindling;

constexpr int rows = 1500;
constexpr std::int64_t first_id = 5'000'000'000;

template <class T>
bool samples_match(const kd::Recipe& recipe) {
  const Kokkos::View<T* [3]> got("got", rows);
  const kd::Sampler<T> sample(recipe);
  Kokkos::parallel_for(
      "sample", rows, KOKKOS_LAMBDA(int p) {
        for (int d = 0; d < 3; ++d) got(p, d) = sample(first_id + p, d);
      });
  const kd::Tensor sampled = kd::from_view(got).to("cpu").contiguous();
  const kd::Tensor want = recipe.materialize({{first_id, 0}, {rows, 3}});
  const bool match = std::memcmp(sampled.data_ptr(), want.data_ptr(), want.nbytes()) == 0;
  if (!match) std::cerr << "other bits for " << recipe.to_json() << '\n';
  return match;
}

/// `tiny` gives subnormals, which fast modes flush.
template <class T>
bool reals_match(double tiny) {
  const kd::Shape size{2 * first_id, 3};
  const kd::recipe::RandomOptions options{.dtype = kd::dtype_of<T>};
  bool match = true;
  for (const kd::Recipe& recipe :
       {kd::recipe::randn(size, options), kd::recipe::normal(0.3, 1.7, size, options),
        kd::recipe::normal(0.3, 1, size, options), kd::recipe::normal(0, tiny, size, options),
        kd::recipe::uniform(-0.3, 1.7, size, options), kd::recipe::uniform(0, tiny, size, options),
        kd::recipe::randint(-7, 60'000, size, options)})
    match = samples_match<T>(recipe) && match;
  return match;
}

struct PoolDraws {
  std::uint64_t integers[3];
  double reals[6];
  float singles[2];
};

std::vector<PoolDraws> pool_draws() {
  const Kokkos::View<PoolDraws*> all("draws", rows);
  const kd::KeyedPool pool(kd::Generator(2026).fork("pool"));
  Kokkos::parallel_for(
      "draw", rows, KOKKOS_LAMBDA(int p) {
        auto draws = pool.get_state(first_id + p);
        all(p) = {{draws.urand64(), draws.urand(7, 1000), draws.urand64(3, INT64_MAX)},
                  {draws.normal(), draws.drand(), draws.normal(0.3), draws.normal(0.3, 1.7),
                   draws.drand(0.7), draws.drand(-0.3, 1.7)},
                  {draws.frand(), draws.frand(-0.3F, 1.7F)}};
        pool.free_state(draws);
      });
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), all);
  return {host.data(), host.data() + rows};
}

void print_pool_draws() {
  for (const PoolDraws& draws : pool_draws()) {
    for (const std::uint64_t value : draws.integers) std::cout << value << ' ';
    for (const double value : draws.reals) std::cout << std::setprecision(17) << value << ' ';
    std::cout << draws.singles[0] << ' ' << draws.singles[1] << '\n';
  }
}

void use_stray_index() {
  const kd::Sampler<float> sample(kd::recipe::randn({9, 3}));
  const Kokkos::View<float> got("got");
  Kokkos::parallel_for("stray", 1, KOKKOS_LAMBDA(int) { got() = sample(0, 3); });
}

void use_stray_id() {
  const Kokkos::View<int*> ids("ids", 1);
  Kokkos::deep_copy(ids, 9);
  kd::fill_rows(Kokkos::DefaultExecutionSpace(), Kokkos::View<float*>("got", 1),
                kd::recipe::randn({9}), ids);
}

bool bits_match() {
  const std::vector<PoolDraws> draws = pool_draws();
  const std::uint64_t hash = hash_of(draws.data(), draws.size() * sizeof(PoolDraws));
  if (hash != pinned_keyed_pool) std::cerr << "a KeyedPool gave " << std::hex << hash << '\n';
  return reals_match<float>(1e-37) && reals_match<double>(1e-307) &&
         reals_match<kd::BFloat16>(1e-37) && reals_match<kd::Float16>(1e-4) &&
         hash == pinned_keyed_pool;
}

int main(int argc, char** argv) try {
  const kd::ScopeGuard guard(argc, argv);
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode.empty()) return bits_match() ? 0 : 1;
  if (mode == "print") print_pool_draws();
  if (mode == "stray-index") use_stray_index();
  if (mode == "stray-id") use_stray_id();
  Kokkos::fence();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
