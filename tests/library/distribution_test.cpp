// Statistical tests. Seeds are fixed, and bounds are about five standard errors wide.

#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <numeric>

#include "pinned_bits.hpp"
#include "random/transforms.hpp"
#include "statistics.hpp"

namespace {

kd::RandomOptions seeded(std::uint64_t seed, kd::DType dtype = kd::float32) {
  return {.generator = kd::Generator(seed), .dtype = dtype};
}

TEST(Randn, HasNormalMomentsAndTails) {
  constexpr double n = 1 << 22;
  for (const kd::DType dtype : {kd::float32, kd::float64}) {
    const kd::Tensor x = kd::randn(1 << 22, seeded(1, dtype));
    EXPECT_NEAR(x.mean().item<double>(), 0, 5 / std::sqrt(n));
    EXPECT_NEAR((x * x).mean().item<double>(), 1, 5 * std::sqrt(2 / n));
    EXPECT_NEAR((x * x * x).mean().item<double>(), 0, 5 * std::sqrt(15 / n));
    EXPECT_NEAR((x * x).pow(2).mean().item<double>(), 3, 5 * std::sqrt(96 / n));
    const std::vector<double> values = values_of(x);
    for (const double sigma : {-4.0, -3.0, 2.0, 3.0, 4.0}) {
      const double expected = n * upper_tail(std::abs(sigma));
      const auto beyond =
          std::count_if(values.begin(), values.end(), [&](double v) { return v / sigma > 1; });
      EXPECT_NEAR(static_cast<double>(beyond), expected, 5 * std::sqrt(expected)) << sigma;
    }
    EXPECT_LT(
        ks_statistic(values_of(x.slice(0, 0, 1 << 18)), [](double v) { return upper_tail(-v); }),
        2.3);
  }
}

TEST(Randn, IsUncorrelatedAcrossLagsLanesStepsAndTiles) {
  for (const kd::DType dtype : {kd::float32, kd::float64}) {
    const kd::Tensor x = kd::randn(1 << 20, seeded(2, dtype));
    for (const int lag : {1, 2, 31, 32, 33, 64, 128, 512, 1024, 2048}) {
      SCOPED_TRACE(lag);
      expect_uncorrelated(x.slice(0, lag), x.slice(0, 0, -lag));
    }
  }
}

TEST(Randn, IsUncorrelatedAcrossCallsSeedsAndForks) {
  const auto draw = [](const kd::Generator& generator) {
    return kd::randn(1 << 18, {.generator = generator});
  };
  const kd::Generator base(0);
  const std::vector<kd::Tensor> streams = {draw(base),
                                           draw(base),
                                           draw(kd::Generator(1)),
                                           draw(kd::Generator(1ULL << 63)),
                                           draw(base.fork(0)),
                                           draw(base.fork(1)),
                                           draw(base.fork("")),
                                           draw(base.fork("1")),
                                           draw(base.fork(0).fork(1)),
                                           draw(base.fork(1).fork(0))};
  for (std::size_t a = 0; a < streams.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      SCOPED_TRACE(std::to_string(a) + " and " + std::to_string(b));
      expect_uncorrelated(streams[a], streams[b]);
      expect_uncorrelated(streams[a].slice(0, 1024), streams[b].slice(0, 0, -1024));
    }
  }
}

template <class Real>
void expect_within_bound(const Real* got, long double u, long double turn, long double bound) {
  const long double radius = std::sqrt(-2 * std::log(u));
  const long double angle = 2 * std::numbers::pi_v<long double> * turn;
  const long double allowed = bound * std::max(1.0L, radius);
  ASSERT_LE(std::abs(got[0] - radius * std::cos(angle)), allowed) << u << ' ' << turn;
  ASSERT_LE(std::abs(got[1] - radius * std::sin(angle)), allowed) << u << ' ' << turn;
}

TEST(Randn, StaysWithinItsErrorBoundForOrdinaryAndExtremeWords) {
  namespace scalar = kd::detail::scalar;
  const auto check = [](std::uint64_t first, std::uint64_t second) {
    const std::uint32_t halves[] = {static_cast<std::uint32_t>(first >> 32),
                                    static_cast<std::uint32_t>(first)};
    const std::uint64_t words[] = {first, second};
    float singles[2];
    double doubles[2];
    scalar::Normal32{{}, {1, 0, 0, 0}}(halves, singles);
    scalar::Normal64{{}, {1, 0, 0, 0}}(words, doubles);
    expect_within_bound(singles, static_cast<float>((first >> 24) + 1) * 0x1p-40L,
                        (first & 0xffffff) * 0x1p-24L, 5e-7L);
    expect_within_bound(doubles, ((first >> 11) + 1) * 0x1p-53L, (second >> 11) * 0x1p-53L, 1e-15L);
    return singles[0];
  };
  EXPECT_GT(check(0, 0), 7.4F);
  EXPECT_EQ(check(~0ULL, ~0ULL), 0.0F);
  check(0, ~0ULL);
  std::mt19937_64 random(3);
  for (int i = 0; i < 400'000 && !HasFailure(); ++i) {
    const std::uint64_t small = random() >> (i % 41);
    check(i % 3 == 0 ? random() : i % 3 == 1 ? small : ~small, random());
  }
}

TEST(Rand, IsUniformAndNeverReachesTheUpperBound) {
  for (const kd::DType dtype : {kd::float16, kd::bfloat16, kd::float32, kd::float64}) {
    for (const auto& [low, high] : {std::pair(0.0, 1.0), {-3.0, -2.9}, {1024.0, 1040.0}}) {
      const auto values = values_of(kd::uniform(low, high, {1 << 17}, seeded(4, dtype)));
      EXPECT_LT(*std::max_element(values.begin(), values.end()), high) << dtype;
      EXPECT_GE(*std::min_element(values.begin(), values.end()), low) << dtype;
    }
    const kd::Tensor unit = kd::rand(1 << 17, seeded(4, dtype));
    EXPECT_TRUE(same_bits(unit, kd::uniform(0, 1, {1 << 17}, seeded(4, dtype))));
    if (dtype != kd::bfloat16) {
      EXPECT_LT(ks_statistic(values_of(unit), std::identity()), 2.3) << dtype;
    }
  }
}

TEST(Randint, IsUniformInItsHighAndLowBitsOnAnyRange) {
  for (const auto& [low, high] :
       std::vector<std::pair<std::int64_t, std::int64_t>>{{0, 3'000'000'000},
                                                          {0, 1LL << 32},
                                                          {-7, (1LL << 45) + 9},
                                                          {0, 3LL << 61},
                                                          {INT64_MIN, INT64_MAX}}) {
    const kd::Tensor drawn = kd::randint(low, high, {1 << 17}, seeded(5, kd::int64));
    const auto cdf = [from = static_cast<double>(low), to = static_cast<double>(high)](double v) {
      return (v - from) / (to - from);
    };
    EXPECT_LT(ks_statistic(values_of(drawn), cdf), 2.3) << high;
    int residues[24] = {};
    for (const std::uint64_t value : values_of<std::uint64_t>(drawn)) ++residues[value % 24];
    for (const int count : residues) EXPECT_NEAR(count, (1 << 17) / 24.0, 5 * 74) << high;
  }
}

TEST(TruncNormal, FollowsTheConditionalLawOnAnyInterval) {
  for (const auto& [a, b] : std::vector<std::pair<double, double>>{
           {-2, 2}, {-0.3, 1}, {0, HUGE_VAL}, {1, 1.2}, {8, 9}, {-31, -30}}) {
    const auto values =
        values_of(kd::trunc_normal(1, 3, 1 + 3 * a, 1 + 3 * b, {1 << 15}, seeded(6, kd::float64)));
    const auto mass = [from = a](double to) {
      return from >= 0 ? upper_tail(from) - upper_tail(to) : upper_tail(-to) - upper_tail(-from);
    };
    EXPECT_LT(
        ks_statistic(values, [&, end = b](double v) { return mass((v - 1) / 3) / mass(end); }), 2.3)
        << a;
  }
}

TEST(TruncNormal, SurvivesATinyDeviationAndAFarTail) {
  for (const kd::DType dtype : {kd::bfloat16, kd::float16, kd::float32}) {
    for (const double value :
         values_of(kd::trunc_normal(0, 1e-3, -2, 2, {1 << 18}, seeded(7, dtype))))
      ASSERT_LT(std::abs(value), 7e-3);
  }
  const kd::Tensor far = kd::trunc_normal(0, 1, 1000, 1001, {1 << 14}, seeded(7, kd::float64));
  EXPECT_NEAR(far.mean().item<double>(), 1000.001, 5e-5);
  EXPECT_EQ(kd::trunc_normal(0, 1e-300, 1e10, 2e10, {}, seeded(7, kd::float64)).item<double>(),
            1e10);
}

TEST(Randperm, IsAPermutationOfAnySize) {
  for (const std::int64_t n : {1, 2, 4096, 4097, 8192, 100'003}) {
    auto order = values_of<std::int64_t>(kd::randperm(n, seeded(8, kd::int64)));
    std::sort(order.begin(), order.end());
    EXPECT_EQ(order, values_of<std::int64_t>(kd::arange(n)));
  }
}

TEST(Randperm, GivesAllSmallOrdersEquallyOften) {
  const kd::Generator generator(9);
  std::map<std::vector<double>, int> counts;
  for (int i = 0; i < 12'000; ++i) ++counts[values_of(kd::randperm(4, {.generator = generator}))];
  EXPECT_EQ(counts.size(), 24U);
  for (const auto& [order, count] : counts) EXPECT_NEAR(count, 500, 5 * 22);
}

TEST(Randperm, LargeOrdersShowNoTraceOfTheIndex) {
  for (const std::int64_t n : {std::int64_t{1} << 18, std::int64_t{1'000'000'000'039}}) {
    const kd::Tensor head =
        kd::recipe::randperm(n, {.generator = kd::Generator(10)}).materialize({{0}, {1 << 18}});
    const kd::Tensor unit = (head.to(kd::float64) / n - 0.5) * std::sqrt(12.0);
    for (const int lag : {1, 2, 512})
      expect_uncorrelated(unit.slice(0, lag), unit.slice(0, 0, -lag));
    expect_uncorrelated(unit, kd::linspace(-std::numbers::sqrt3, std::numbers::sqrt3, 1 << 18));
  }
}

TEST(Bernoulli, FollowsItsProbabilityGivenAsNumberOrTensor) {
  const kd::Tensor by_number = kd::bernoulli(0.2, {1 << 18}, seeded(11, kd::float64));
  EXPECT_NEAR(by_number.mean().item<double>(), 0.2, 0.004);
  EXPECT_TRUE(same_bits(by_number, kd::bernoulli(kd::full({1 << 18}, 0.2, {.dtype = kd::float64}),
                                                 {.generator = kd::Generator(11)})));
  EXPECT_EQ(kd::bernoulli(0, {9999}).sum().item<int>(), 0);
  EXPECT_EQ(kd::bernoulli(1, {9999}).sum().item<int>(), 9999);
  EXPECT_ERROR(kd::bernoulli(kd::tensor({0.5, 1.5})), "[0, 1]");
}

TEST(Initialisers, HaveTheVarianceOfTheirFans) {
  const kd::Tensor weight = kd::empty({200, 50, 3, 3}, {.requires_grad = true});
  const auto variance = [](const kd::Tensor& x) { return (x * x).mean().item<double>(); };
  kd::manual_seed(12);
  EXPECT_NEAR(variance(kd::init::xavier_uniform_(weight, 2)) * 2250 / 8, 1, 0.03);
  EXPECT_NEAR(variance(kd::init::xavier_normal_(weight)) * 2250 / 2, 1, 0.03);
  EXPECT_NEAR(variance(kd::init::kaiming_uniform_(weight, {.a = 1})) * 450, 1, 0.03);
  EXPECT_NEAR(variance(kd::init::kaiming_normal_(
                  weight, {.mode = kd::FanMode::fan_out, .nonlinearity = kd::Nonlinearity::relu})) *
                  900,
              1, 0.03);
  EXPECT_TRUE(weight.is_leaf());
  EXPECT_ERROR(kd::init::xavier_normal_(kd::empty(3)), "2 dimensions");
}

TEST(Initialisers, OrthogonalGivesOrthonormalRowsOrColumns) {
  for (const kd::Shape& size : std::vector<kd::Shape>{{1, 1}, {40, 40}, {300, 70}, {33, 5, 9}}) {
    const kd::Tensor weight = kd::empty(size, {.dtype = kd::float64, .requires_grad = true});
    kd::Tensor q =
        kd::init::orthogonal_(weight, 2, {kd::Generator(1)}).detach().reshape({size[0], -1});
    if (q.size(0) > q.size(1)) q = q.transpose(0, 1);
    for (const double error : values_of(kd::matmul(q, q.transpose(0, 1)) - 4 * kd::eye(q.size(0))))
      ASSERT_LT(std::abs(error), 1e-14) << size;
  }
  const kd::Tensor large = kd::init::orthogonal_(kd::empty(300, 200), 1, {kd::Generator(2)});
  EXPECT_EQ(hash_of(bytes_of(large).data(), large.nbytes()), pinned_orthogonal);
}

TEST(Initialisers, SparseZeroesAsManyInEachColumnAndDrawsFromOneGenerator) {
  const std::string untouched = kd::default_generator().get_state();
  const kd::Tensor weight = kd::init::sparse_(kd::empty(50, 30), 0.25, 2, {kd::Generator(3)});
  EXPECT_EQ(values_of(weight.to(kd::bool_).sum({.dim = {0}})), std::vector<double>(30, 37));
  EXPECT_EQ(hash_of(bytes_of(weight).data(), weight.nbytes()), pinned_sparse);
  EXPECT_EQ(kd::default_generator().get_state(), untouched);
  EXPECT_ERROR(kd::init::sparse_(weight, 1.5), "[0, 1]");
}

TEST(StockPools, DrawNormalsThatDifferBetweenBoxesAndCalls) {
  for (const kd::Engine engine : {kd::Engine::xorshift64_pool, kd::Engine::xorshift1024_pool}) {
    const kd::Generator generator(13, engine);
    const kd::Recipe recipe = kd::recipe::randn({2, 1 << 17}, {.generator = generator});
    const kd::Tensor first = recipe.materialize({{0, 0}, {1, 1 << 17}});
    EXPECT_FALSE(recipe.is_reproducible());
    EXPECT_LT(ks_statistic(values_of(first), [](double v) { return upper_tail(-v); }), 2.8);
    expect_uncorrelated(first, recipe.materialize({{1, 0}, {1, 1 << 17}}));
    expect_uncorrelated(first, kd::randn(1 << 17, {.generator = generator}));
  }
}

TEST(PaddedNormals, AnEmbeddingIsNormalButForItsPaddingRowInAnyBox) {
  const kd::Shape size{40, 3, 50};
  const kd::Tensor wanted = kd::normal(0.5, 2, size, {.generator = kd::Generator(3)});
  wanted[33] = 0;
  const kd::Recipe recipe = kd::Recipe::from_json(
      kd::recipe::embedding(0.5, 2, -7, size, {.generator = kd::Generator(3)}).to_json());
  Dice dice(1);
  for (int round = 0; round < 20; ++round) {
    const kd::Box box = dice.box_in(size);
    const kd::Tensor out = scrambled(dice, box.extent, kd::float32);
    recipe.materialize_into(out, box);
    EXPECT_TRUE(same_bits(out, slice_of(wanted, box)));
  }
  EXPECT_ERROR(kd::embedding(0, 1, 40, size), "padding_idx among the rows");
  EXPECT_ERROR(kd::embedding(0, 1, 0, kd::Shape()), "padding_idx among the rows");
}

}  // namespace
