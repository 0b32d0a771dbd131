// Generators, their state, and jumps in mt19937.

#include <malloc.h>

#include <thread>

#include "random/mt19937/words.hpp"
#include "support.hpp"

namespace {

kd::Tensor draw(const kd::Generator& generator) { return kd::randn(5, {.generator = generator}); }

TEST(Generator, ForkDependsOnTheKeyAndNotOnCalls) {
  const kd::Generator used(7);
  draw(used);
  EXPECT_TRUE(
      same_bits(draw(used.fork("noise").fork(3)), draw(kd::Generator(7).fork("noise").fork(3U))));
  EXPECT_FALSE(same_bits(draw(used.fork("a")), draw(used.fork(std::string("a\0", 2)))));
  EXPECT_ERROR(kd::Generator(7, kd::Engine::mt19937).fork(1), "cannot fork");
}

TEST(Generator, StateRoundTripsAndIsStableText) {
  for (const kd::Engine engine : {kd::Engine::xorshift64, kd::Engine::mt19937}) {
    const kd::Generator original(~0ULL, engine);
    draw(original);
    const kd::Generator restored;
    restored.set_state(original.get_state());
    EXPECT_EQ(restored.initial_seed(), ~0ULL);
    EXPECT_TRUE(same_bits(draw(restored), draw(original)));
    EXPECT_ERROR(restored.set_state(original.get_state().substr(0, 50)), "get_state");
  }
  const kd::Generator saved;
  saved.set_state("kindling-generator-1 mt19937 42 0 0 0 12 0 0 end");
  const kd::Generator stepped(42, kd::Engine::mt19937);
  kd::rand(12, {.generator = stepped});
  EXPECT_TRUE(same_bits(draw(saved), draw(stepped)));
}

TEST(Generator, OnlyASuccessfulRandomCallMovesIt) {
  const kd::Generator generator(1);
  const std::string before = generator.get_state();
  const kd::Tensor out = kd::full({2}, 7);
  EXPECT_ERROR(kd::randn({3, 3}, {.generator = generator, .out = out}), "floating-point");
  EXPECT_ERROR(kd::randn({1LL << 60}, {.generator = generator}), "allocate");
  EXPECT_ERROR(kd::randint(9, {1LL << 59}, {.generator = generator, .out = out}), "allocate");
  kd::randn(3, {.generator = generator, .device = "meta"});
  EXPECT_EQ(generator.get_state(), before);
  EXPECT_TRUE(same_bits(out, kd::tensor({7, 7})));
}

TEST(Generator, TheDefaultOneCanBeSeededAndSwitched) {
  const std::uint64_t drawn = kd::seed();
  EXPECT_EQ(kd::initial_seed(), drawn);
  EXPECT_NE(kd::seed(), drawn);
  kd::manual_seed(42);
  EXPECT_TRUE(same_bits(kd::randn(5), draw(kd::Generator(42))));
  kd::set_default_engine(kd::Engine::mt19937);
  EXPECT_NEAR(kd::randn(5).at<double>({0}), 0.3367, 1e-4);
  kd::set_default_engine(kd::Engine::xorshift64);
}

TEST(Mt19937, AJumpEqualsStepping) {
  Dice dice(2);
  for (int trial = 0; trial < 6; ++trial) {
    const auto seed = static_cast<std::uint32_t>(dice.between(0, UINT32_MAX));
    std::mt19937 stepped(seed);
    std::uint64_t position = 0;
    for (const std::int64_t farthest : {9'000'000, 700, 12'000'000, 50'000}) {
      const std::int64_t distance = dice.between(farthest / 2, farthest);
      stepped.discard(distance);
      std::uint32_t words[640];
      kd::detail::mt_words(seed, position += distance, 640, words);
      for (const std::uint32_t word : words) ASSERT_EQ(word, stepped()) << position;
      position += 640;
    }
  }
}

TEST(Mt19937, OneLongJumpEqualsManyShorterOnes) {
  std::uint32_t direct[64];
  std::uint32_t hopped[64];
  kd::detail::mt_words(5, 1'000'000'000'000, 64, direct);
  // Each thread has its own cursors, so this one cannot go on from the place of the first.
  std::thread([&] {
    for (std::uint64_t hop = 1; hop <= 10; ++hop)
      kd::detail::mt_words(5, hop * 100'000'000'000, 64, hopped);
  }).join();
  EXPECT_TRUE(std::equal(direct, direct + 64, hopped));
}

std::int64_t mebibytes_held() {
  return static_cast<std::int64_t>(mallinfo2().hblkhd + mallinfo2().uordblks) >> 20;
}

TEST(Mt19937, TheOrderOfARandpermIsKeptOnlyWhileItsBoxesNeedIt) {
  if (mallinfo2().uordblks == 0) GTEST_SKIP() << "a sanitizer has replaced malloc";
  constexpr std::int64_t n = 1 << 21;  // 16 MiB
  const std::int64_t before = mebibytes_held();
  {
    const kd::Recipe recipe =
        kd::recipe::randperm(n, {.generator = kd::Generator(1, kd::Engine::mt19937)});
    recipe.materialize({{0}, {9}});
    EXPECT_GE(mebibytes_held() - before, 15);
    recipe.materialize({{9}, {n - 9}});
    EXPECT_LT(mebibytes_held() - before, 8);
    std::ostringstream() << recipe;
    EXPECT_LT(mebibytes_held() - before, 8);
    recipe.materialize({{0}, {9}});
  }
  EXPECT_LT(mebibytes_held() - before, 8);
}

TEST(Mt19937, ANewOrderFreesAnOlderOneUnlessBothAreInUse) {
  if (mallinfo2().uordblks == 0) GTEST_SKIP() << "a sanitizer has replaced malloc";
  const kd::Generator generator(1, kd::Engine::mt19937);
  const std::int64_t before = mebibytes_held();
  std::vector<kd::Recipe> recipes;
  for (int i = 0; i < 4; ++i)
    recipes.emplace_back(kd::recipe::randperm(1 << 21, {.generator = generator}))
        .materialize({{0}, {9}});
  EXPECT_LT(mebibytes_held() - before, 24);
  for (const int i : {0, 1, 0, 1}) recipes[i].materialize({{0}, {9}});
  EXPECT_GE(mebibytes_held() - before, 31);
}

TEST(Generator, AnEngineWithoutARowIsRefused) {
  EXPECT_ERROR(kd::Generator(1, static_cast<kd::Engine>(99)), "none of number 99");
}

TEST(Mt19937, ARandpermThatCannotFitIsRefused) {
  EXPECT_ERROR(
      kd::recipe::randperm(1LL << 45, {.generator = kd::Generator(1, kd::Engine::mt19937)}),
      "8 bytes");
}

TEST(Generator, ARecipesJsonMustHoldIntegersThatItsEngineCanReach) {
  const std::string json =
      kd::recipe::rand({999}, {.generator = kd::Generator(7, kd::Engine::mt19937)}).to_json();
  const auto with = [&](const std::string& old, const std::string& text) {
    return kd::Recipe::from_json(std::string(json).replace(json.find(old), old.size(), text));
  };
  for (const std::string word : {"18446744073709551610", "-1", "0.5", "1e30"})
    EXPECT_ERROR(with(R"("word":0)", R"("word":)" + word), "expected an integer from 0");
  EXPECT_ERROR(with(R"("word":0)", R"("word":9223372036854775800)").materialize(), "beyond 2^63");
  EXPECT_ERROR(with(R"("seed":7)", R"("seed":7.5)"), "for seed");
  EXPECT_ERROR(with("[999]", "[9.5]"), "for size");
}

}  // namespace
