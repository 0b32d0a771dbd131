// KeyedPool: Kokkos' interface, and the statistics of its stream. Bounds are about five standard
// errors wide.

#include <Kokkos_Random.hpp>
#include <kindling/sampler.hpp>

#include "statistics.hpp"

namespace keyed_pool {

static_assert(std::is_trivially_copyable_v<kd::KeyedPool>);

/// Four normals for each id from `first` on.
kd::Tensor normals_of(const kd::KeyedPool& pool, std::uint64_t first, int count) {
  const Kokkos::View<double* [4]> values("values", count);
  Kokkos::parallel_for(
      "normals", count, KOKKOS_LAMBDA(int p) {
        kd::KeyedPool::generator_type draws = pool.get_state(first + p);
        for (int d = 0; d < 4; ++d) values(p, d) = draws.normal();
        pool.free_state(draws);
      });
  return kd::from_view(values).to("cpu");
}

TEST(KeyedPool, NormalsAreIndependentAcrossDrawsIdsAndSteps) {
  constexpr int count = 1 << 16;
  const kd::Generator seed(1);
  const kd::Tensor x = normals_of(kd::KeyedPool(seed.fork(0)), 0, count);
  EXPECT_LT(ks_statistic(values_of(x), [](double v) { return upper_tail(-v); }), 2.3);
  EXPECT_NEAR((x * x).pow(2).mean().item<double>(), 3, 5 * std::sqrt(96.0 / (4 * count)));
  for (const int lag : {1, 2, 3}) expect_uncorrelated(x.slice(1, 0, -lag), x.slice(1, lag));
  for (const int lag : {1, 2, 32}) expect_uncorrelated(x.slice(0, 0, -lag), x.slice(0, lag));
  expect_uncorrelated(x.slice(0, 1).slice(1, 0, 2), x.slice(0, 0, -1).slice(1, 2));
  expect_uncorrelated(x, normals_of(kd::KeyedPool(seed.fork(0)), std::uint64_t{1} << 32, count));
  expect_uncorrelated(x, normals_of(kd::KeyedPool(seed.fork(1)), 0, count));
  expect_uncorrelated(normals_of(kd::KeyedPool(7), 0, count),
                      normals_of(kd::KeyedPool(8), 0, count));
}

TEST(KeyedPool, EachBitDiffersHalfTheTimeBetweenAdjacentIdsAndSteps) {
  constexpr int count = 1 << 14;
  const kd::Generator seed(2);
  int flips[2][64] = {};
  for (int i = 0; i < count; ++i) {
    const kd::KeyedPool now(seed.fork(i));
    const std::uint64_t others[] = {now.get_state(i + 1).urand64(),
                                    kd::KeyedPool(seed.fork(i + 1)).get_state(i).urand64()};
    for (int bit = 0; bit < 128; ++bit)
      flips[bit / 64][bit % 64] +=
          ((now.get_state(i).urand64() ^ others[bit / 64]) >> bit % 64) & 1;
  }
  for (const auto& of_neighbour : flips)
    for (const auto of_bit : of_neighbour) EXPECT_NEAR(of_bit, count / 2.0, 2.5 * std::sqrt(count));
}

/// Each of the calls with a range, and those of Kokkos::rand, scaled to [0, 1).
template <class Generator>
std::vector<double> scaled_draws(Generator& draws) {
  return {draws.urand() / (Generator::MAX_URAND + 1.0),
          draws.urand(1U << 20) * 0x1p-20,
          (draws.urand(5, 3'000'000'005) - 5) / 3e9,
          static_cast<double>(draws.urand64()) / static_cast<double>(Generator::MAX_URAND64),
          static_cast<double>(draws.urand64(std::uint64_t{3} << 62)) / 3 * 0x1p-62,
          static_cast<double>(draws.urand64(9, 1'000'009) - 9) / 1e6,
          draws.rand() / (Generator::MAX_RAND + 1.0),
          draws.rand(1'000'000) / 1e6,
          (draws.rand(-2'000'000'000, 2'000'000'000) + 2e9) / 4e9,
          static_cast<double>(draws.rand64()) / static_cast<double>(Generator::MAX_RAND64),
          static_cast<double>(draws.rand64(1'000'000)) / 1e6,
          static_cast<double>(draws.rand64(-1'000'000, 0) + 1'000'000) / 1e6,
          draws.frand(),
          draws.frand(4) / 4,
          (draws.frand(-1, 1) + 1) / 2,
          draws.drand(),
          draws.drand(3) / 3,
          draws.drand(5, 6) - 5,
          upper_tail(draws.normal(2) - 2),
          upper_tail((draws.normal(2, 3) - 2) / 3),
          Kokkos::rand<Generator, double>::draw(draws, 1, 2) - 1,
          Kokkos::rand<Generator, int>::draw(draws, 1'000'000) / 1e6};
}

// That this compiles shows that the calls are Kokkos' own. Its generator would overflow in them.
template std::vector<double> scaled_draws(Kokkos::Random_XorShift64<Kokkos::HostSpace>&);

TEST(KeyedPool, EveryCallOfKokkosGeneratorIsUniformOverItsRange) {
  std::vector<std::vector<double>> by_call;
  const kd::KeyedPool pool(3);
  for (int id = 0; id < 20'000; ++id) {
    auto draws = pool.get_state(id);
    const std::vector<double> values = scaled_draws(draws);
    by_call.resize(values.size());
    for (std::size_t call = 0; call < values.size(); ++call) by_call[call].push_back(values[call]);
  }
  for (std::size_t call = 0; call < by_call.size(); ++call) {
    EXPECT_LT(ks_statistic(by_call[call], [](double v) { return v; }), 2.3) << call;
    EXPECT_GE(std::ranges::min(by_call[call]), 0) << call;
    EXPECT_LT(std::ranges::max(by_call[call]), 1) << call;
  }
}

TEST(KeyedPool, TakesOneCallOfTheDefaultEngine) {
  const kd::Generator generator(4);
  const kd::KeyedPool first(generator);
  EXPECT_EQ(first.get_state(5).urand64(), kd::KeyedPool(4).get_state(5).urand64());
  EXPECT_NE(first.get_state(5).urand64(), kd::KeyedPool(generator).get_state(5).urand64());
  const kd::Generator other(4, kd::Engine::philox);
  const std::string before = other.get_state();
  EXPECT_ERROR(kd::KeyedPool(other), "KeyedPool: expected the engine xorshift64, got philox");
  EXPECT_EQ(other.get_state(), before);
}

TEST(KeyedPool, OneWithoutAGeneratorCanOnlyBeAssignedTo) {
  kd::KeyedPool pool;
  EXPECT_ERROR(pool.get_state(0), "without a generator");
  pool = kd::KeyedPool(5);
  EXPECT_EQ(pool.get_state(7).urand64(), kd::KeyedPool(5).get_state(7).urand64());
}

}  // namespace keyed_pool
