// Calls from inside an application's own parallel regions, and failures inside Kindling's.

#include <pthread.h>
#include <functional>
#include <kindling/kokkos.hpp>

#include "backend/threads.hpp"
#include "support.hpp"

namespace {

using HostSpace = Kokkos::DefaultHostExecutionSpace;

#ifdef KOKKOS_ENABLE_OPENMP

/// The bytes that operations of every kind give, on tensors large enough to ask for threads.
std::vector<std::string> results_of_every_operation() {
  constexpr int side = 300;
  const auto seeded = [](kd::Engine engine = kd::Engine::xorshift64) {
    return kd::RandomOptions{.generator = kd::Generator(1, engine), .device = "cpu"};
  };
  // Small integers, whose products are exact in any order.
  const kd::Tensor x = kd::randint(-3, 4, {side, side}, seeded()).to(kd::float32);
  const kd::Tensor leaf = x.clone().requires_grad_();
  kd::matmul(leaf, x).sum().backward();
  std::vector<std::string> results;
  for (const kd::Tensor& result :
       {kd::randn(1'000'000, seeded()), kd::randn(side, side, seeded(kd::Engine::mt19937)),
        kd::randperm(side * side, seeded()), kd::zeros(1 << 21, {.device = "cpu"}),
        kd::ones_like(x), kd::arange(side * side, {.device = "cpu"}),
        kd::eye(side, {.device = "cpu"}),
        kd::bernoulli(kd::full_like(x, 0.5), {.generator = kd::Generator(2)}),
        x.transpose(0, 1).contiguous(), (x * x + 1).tanh(), x.sum({.dim = {0}}), x.mean(),
        kd::matmul(x.transpose(0, 1), x), kd::matmul(x, x[0]), kd::matmul(x.to_sparse_csr(), x[1]),
        kd::init::orthogonal_(kd::empty_like(x.slice(0, 0, 90)), 1, {kd::Generator(3)}),
        leaf.grad()}) {
    results.push_back(bytes_of(result));
  }
  return results;
}

TEST(Embedding, EveryOperationRunsInsideAnOpenMpRegion) {
  const auto want = results_of_every_operation();
  int equal = 0;
#pragma omp parallel for num_threads(4) reduction(+ : equal)
  for (int i = 0; i < 4; ++i) equal += results_of_every_operation() == want ? 1 : 0;
  EXPECT_EQ(equal, 4);
}

TEST(Embedding, EveryOperationRunsInsideAHostKernel) {
  const auto want = results_of_every_operation();
  int equal = 0;
  Kokkos::parallel_reduce(
      "application", Kokkos::RangePolicy<HostSpace>(0, 2),
      [&](int /*i*/, int& count) { count += results_of_every_operation() == want ? 1 : 0; }, equal);
  EXPECT_EQ(equal, 2);
}

TEST(Embedding, ThreadsFillTheirOwnBoxesOfOneRecipe) {
  constexpr std::int64_t part = 100'000;
  const HostSpace exec;
  for (const kd::Recipe& recipe :
       {kd::recipe::randint(1000, {4 * part}),
        kd::recipe::randperm(4 * part, {.generator = kd::Generator(1, kd::Engine::mt19937)})}) {
    const Kokkos::View<std::int64_t*, HostSpace> view("view", 4 * part);
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 4; ++i) {
      kd::fill(exec, Kokkos::subview(view, std::pair(i * part, (i + 1) * part)), recipe,
               {.offset = {i * part}});
    }
    EXPECT_TRUE(same_bits(kd::from_view(view), recipe.materialize()));
  }
}

TEST(Embedding, APoolIsRefusedInsideARegionAndNotMovedOn) {
  const kd::Generator stock(1, kd::Engine::xorshift64_pool);
  const kd::Generator own = kd::generator_from_pool(Kokkos::Random_XorShift64_Pool<HostSpace>(1));
  const kd::Recipe recipe = kd::recipe::rand({9}, {.generator = stock});
  const std::string before = stock.get_state();
#pragma omp parallel num_threads(2)
  {
    EXPECT_ERROR(kd::rand(9, {.generator = stock}),
                 "rand: a Kokkos pool cannot be used from inside");
    EXPECT_ERROR(kd::recipe::randperm(9, {.generator = own}), "inside a parallel region");
    EXPECT_ERROR(recipe.materialize(), "inside a parallel region");
  }
  EXPECT_EQ(stock.get_state(), before);
}

#endif

TEST(Embedding, AWantOfMemoryOnAnyThreadIsASystemError) {
  for (const std::int64_t bytes : {1, 1 << 30}) {
    const auto fail_at_the_end = [&] {
      kd::detail::parallel_ranges({"test"}, {{}, 64, bytes}, [](std::int64_t, std::int64_t end) {
        if (end == 64) throw std::bad_alloc();
      });
    };
    EXPECT_THROW(fail_at_the_end(), kd::SystemError);
    EXPECT_ERROR(fail_at_the_end(), "out of host memory");
  }
}

TEST(Embedding, TheBoxesOfARandpermFromTheApplicationsPoolAreOnePermutation) {
  const kd::Generator generator =
      kd::generator_from_pool(Kokkos::Random_XorShift64_Pool<HostSpace>(5));
  for (const std::int64_t n : {100, 10'000}) {
    const kd::Recipe recipe = kd::recipe::randperm(n, {.generator = generator});
    const kd::Tensor order = kd::empty(n, {.dtype = kd::int64, .device = "cpu"});
    for (std::int64_t first = 0; first < n; first += n / 4) {
      recipe.materialize_into(order.slice(0, first, first + n / 4), {{first}, {n / 4}});
    }
    EXPECT_FALSE(same_bits(order, kd::randperm(n, {.generator = generator, .device = "cpu"})));
    std::sort(order.data<std::int64_t>(), order.data<std::int64_t>() + n);
    EXPECT_TRUE(same_bits(order, kd::arange(n)));
  }
}

TEST(Embedding, AThreadWithASmallStackMakesEveryKindOfValue) {
  const auto work = [](void* result) -> void* {
    const kd::Shape size{2, 40, 30, 20};
    std::vector<kd::Recipe> recipes = recipes_of_every_kind(size);
    std::ranges::copy(recipes_of_every_kind(size, kd::Engine::mt19937),
                      std::back_inserter(recipes));
    std::ranges::copy(recipes_of_further_kinds({40, 30, 20}), std::back_inserter(recipes));
    recipes.push_back(kd::recipe::randn(size, {.generator = kd::Generator(1)}));
    for (int depth = 1; depth < 64; ++depth)
      recipes.back() = kd::recipe::normal(recipes.back(), 1, {.generator = kd::Generator(depth)});
    Dice dice(1);
    for (const kd::Recipe& recipe : recipes) {
      const kd::Tensor out = scrambled(dice, recipe.sizes(), recipe.dtype());
      kd::Recipe::from_json(recipe.to_json()).materialize_into(out, {.extent = recipe.sizes()});
      *static_cast<std::string*>(result) += bytes_of(out);
    }
    const kd::Tensor x =
        kd::randn(size, {.generator = kd::Generator(1), .memory_format = kd::channels_last});
    *static_cast<std::string*>(result) +=
        bytes_of((x * x.contiguous()).to(kd::float64).sum({.dim = {1}}));
    return nullptr;
  };
  std::string wanted;
  std::string found;
  work(&wanted);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
#ifndef __SANITIZE_ADDRESS__  // whose frames are several times as large
  pthread_attr_setstacksize(&attributes, 256 << 10);
#endif
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, work, &found), 0);
  pthread_join(thread, nullptr);
  EXPECT_TRUE(found == wanted);
}

}  // namespace
