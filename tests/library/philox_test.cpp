// The philox engine's state, boxes and refusals. tests/program/test_philox.py has its values.

#include "backend/simd.hpp"
#include "support.hpp"

namespace {

kd::Generator on_card(const std::string& card, std::uint64_t seed = 20260914) {
  return kd::Generator(seed, kd::Engine::philox, {.card = card});
}

TEST(Philox, AStateKeepsItsCardAndOffset) {
  const kd::Generator generator = on_card("RTX 4090", 5);
  kd::randn(1'000'000, {.generator = generator, .device = "cpu"});
  kd::randn(0, {.generator = generator});
  EXPECT_EQ(generator.get_state(), "kindling-generator-1 philox 5 rtx-4090 8 end");
  const kd::Generator restored;
  restored.set_state(generator.get_state());
  EXPECT_EQ(kd::recipe::rand({9}, {.generator = restored}).to_json(),
            kd::recipe::rand({9}, {.generator = generator}).to_json());
  EXPECT_EQ(generator.manual_seed(6).get_state(), on_card("rtx4090", 6).get_state());
  EXPECT_EQ(kd::Generator(1, kd::Engine::philox).options().card, "h100");
  EXPECT_EQ(on_card(" 58 X 1536").options().card, "58x1536");
  EXPECT_ERROR(restored.set_state("kindling-generator-1 philox 5 h100 7 end"), "set_state");
}

TEST(Philox, WhatWasNotModelledIsRefusedBeforeAnythingChanges) {
  const kd::Generator generator = on_card("a100");
  const kd::Tensor weights = kd::ones(4, 4);
  EXPECT_ERROR(kd::randperm(5, {.generator = generator}), "randperm: the engine philox");
  EXPECT_ERROR(kd::recipe::randn({5}, {.generator = generator, .dtype = kd::complex64}), "complex");
  EXPECT_ERROR(kd::init::sparse_(weights, 0.5, 1, {generator}), "sparse_: the engine philox");
  EXPECT_ERROR(generator.fork(1), "cannot fork");
  EXPECT_EQ(generator.get_state(), on_card("a100").get_state());
  EXPECT_TRUE(same_bits(weights, kd::ones(4, 4)));
  EXPECT_ERROR(on_card("a101"), "did you mean 'a100'");
  for (const char* card : {"0x1536", "58x1500", "99999999999999999999x256"})
    EXPECT_ERROR(on_card(card), "a multiple of 256");
  EXPECT_ERROR(kd::Generator(1, kd::Engine::mt19937, {.card = "a100"}), "only the engine philox");
}

TEST(Philox, KernelsThatShareBlocksAgreeWithThoseThatDoNot) {
  Dice dice(5);
  for (const kd::Recipe& usual : recipes_of_every_kind({9000}, kd::Engine::philox)) {
    // A small card has many blocks a thread.
    std::string json = usual.to_json();
    if (const auto card = json.find("h100"); card != std::string::npos)
      json.replace(card, 4, "3x256");
    const kd::Recipe recipe = kd::Recipe::from_json(json);
    const kd::Tensor singly = kd::empty(9000, {.dtype = recipe.dtype(), .device = "cpu"});
    for (std::int64_t first = 0; first < 9000; first += 500)
      recipe.materialize_into(singly.slice(0, first, first + 500), {{first}, {500}});
    for (const std::string& target : all_kernels()) {
      select_kernels(target);
      for (const kd::Box& box : {kd::Box{{0}, {9000}}, dice.box_in({9000})})
        EXPECT_TRUE(same_bits(recipe.materialize(box), slice_of(singly, box))) << json << target;
    }
  }
  select_kernels(all_kernels().front());
}

TEST(Philox, ABoxMaySpanTheLaunchesOfAHugeTensor) {
  const kd::Recipe recipe = kd::recipe::rand({(1 << 30) + 1}, {.generator = on_card("1x256")});
  const kd::Box box{{(1 << 29) - 700}, {1500}};
  const kd::Tensor want = recipe.materialize(box, {.device = "cpu"});
  select_kernels("portable");
  const kd::Tensor with_gaps = kd::empty(3000).slice(0, 0, 3000, 2);
  recipe.materialize_into(with_gaps, box);
  EXPECT_TRUE(same_bits(with_gaps, want));
  EXPECT_TRUE(same_bits(recipe.materialize(box), want));
  select_kernels(all_kernels().front());
}

TEST(Philox, AnEmptyBernoulliLeavesTheOffset) {
  const kd::Generator generator = on_card("h100", 5);
  kd::bernoulli(kd::empty({0, 3}), {.generator = generator});
  EXPECT_EQ(generator.get_state(), on_card("h100", 5).get_state());
}

TEST(Philox, BernoulliFollowsAnOrderInMemoryThatOutAndItsChancesShare) {
  const kd::Tensor chances = kd::rand({9, 14}, {.generator = kd::Generator(1)});
  const kd::Tensor wanted = kd::bernoulli(chances, {.generator = on_card("h100")});
  const kd::Tensor out = kd::empty({9, 14}).transpose(0, 1);
  kd::bernoulli(chances.transpose(0, 1), {.generator = on_card("h100"), .out = out});
  EXPECT_TRUE(same_bits(out, wanted.transpose(0, 1)));
  kd::bernoulli(chances.transpose(0, 1).contiguous(), {.generator = on_card("h100"), .out = out});
  EXPECT_TRUE(same_bits(
      out, kd::bernoulli(chances.transpose(0, 1).contiguous(), {.generator = on_card("h100")})));
}

}  // namespace
