// Gradients against finite differences, and the operations' own promises.

#include <cmath>

#include "support.hpp"

namespace {

kd::Tensor leaf(const kd::Shape& size, std::uint64_t seed) {
  return kd::uniform(
      0.5, 1.5, size,
      {.generator = kd::Generator(seed), .dtype = kd::float64, .requires_grad = true});
}

/// One of the operations, from two 3 by 3 tensors to another of moderate size.
kd::Tensor random_step(Dice& dice, const kd::Tensor& a, const kd::Tensor& b) {
  const kd::Tensor positive = b * b + 1;
  // clang-format off
  switch (dice.between(0, 13)) {
    case 0: return a + b[1];
    case 1: return a - b.mean({.dim = {1}, .keepdim = true});
    case 2: return (a * b).tanh();
    case 3: return -a / positive;
    case 4: return kd::pow(positive, a.tanh());
    case 5: return positive.log() + positive.sqrt() + a.tanh().exp();
    case 6: return (a - 0.123).relu() + positive.pow(-1.5);
    case 7: return kd::matmul(a.transpose(0, 1), b).tanh();
    case 8: return (kd::matmul(a, b[0]) + kd::matmul(a[1], b) + kd::matmul(a[2], b[2])).tanh().expand({3, 3});
    case 9: return a.permute({1, 0}).reshape({9}).slice(0, 1, 9, 3).expand({3, -1}) * b.sum({.dim = {0}}).tanh();
    case 10: return a.clone().mul_(b.tanh()).sub_(b);
    case 11: return kd::matmul(a.expand({2, 3, 3}), b).mean({.dim = {0}}).tanh();
    default: break;
  }
  // clang-format on
  const kd::Tensor base = a.clone();
  const kd::Tensor earlier_view = base.transpose(0, 1);
  base.slice(0, 1).mul_(b[0].tanh());
  base[0][dice.between(0, 2)].fill_(0.5);
  return earlier_view + base;
}

double random_graph(std::uint64_t seed, std::vector<kd::Tensor> pool, bool differentiate) {
  Dice dice(seed);
  for (int step = 0; step < 6; ++step)
    pool.push_back(random_step(dice, pool.back(), pool[dice.between(0, std::ssize(pool) - 1)]));
  const kd::Tensor loss = (pool.back() * pool[0]).sum();
  if (differentiate) loss.backward();
  return loss.item<double>();
}

TEST(Autograd, RandomGraphsAgreeWithFiniteDifferences) {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    const std::vector<kd::Tensor> leaves = {leaf({3, 3}, 2 * seed), leaf({3, 3}, 2 * seed + 1)};
    random_graph(seed, leaves, true);
    const kd::NoGradGuard no_grad;
    for (std::size_t which = 0; which < 2; ++which) {
      const kd::Tensor direction = leaf({3, 3}, 1000 + seed).detach() - 1;
      const auto at = [&](double distance) {
        std::vector<kd::Tensor> moved = leaves;
        moved[which] = leaves[which] + distance * direction;
        return random_graph(seed, moved, false);
      };
      const double numeric = (at(1e-6) - at(-1e-6)) / 2e-6;
      EXPECT_NEAR((leaves[which].grad() * direction).sum().item<double>(), numeric,
                  1e-6 * (1 + std::abs(numeric)))
          << seed;
    }
  }
}

TEST(Autograd, GradientsTakeTheDtypeOfTheirLeaf) {
  const kd::Tensor x = kd::tensor({1.0, 2.0}, {.dtype = kd::bfloat16, .requires_grad = true});
  const kd::Tensor y = kd::tensor({3.0, 4.0}, {.requires_grad = true});
  (x * y).to(kd::float64).sum().backward();
  EXPECT_TRUE(same_bits(x.grad(), y.to(kd::bfloat16)));
  EXPECT_TRUE(same_bits(y.grad(), x.to(kd::float32)));
  EXPECT_ERROR(kd::ones(2, {.dtype = kd::complex64, .requires_grad = true}) * 2,
               "real floating-point");
  EXPECT_ERROR(y.to_sparse(), "no gradient");
}

TEST(Autograd, AFactorysOutCountsAsAChangeInPlace) {
  const kd::Tensor x = leaf({2}, 1);
  const kd::Tensor factor = kd::ones(2);
  const kd::Tensor loss = (x * factor).sum();
  kd::randn(2, {.out = factor});
  EXPECT_ERROR(loss.backward(), "changed in place");
  EXPECT_FALSE(x.grad().defined());
}

TEST(Autograd, GradientsPassThroughAnAssignmentToAView) {
  const kd::Tensor step = leaf({2}, 1);
  const kd::Tensor path = kd::zeros(4, 2, {.dtype = kd::float64});
  for (int t = 1; t < 4; ++t) path[t] = path[t - 1] + step;
  path[3][0] = 0;
  path.sum().backward();
  EXPECT_EQ(values_of(step.grad()), (std::vector<double>{3, 6}));
  EXPECT_ERROR(step[0] = 1, "leaf");
}

TEST(Autograd, NoGradGuardStopsRecordingAndAllowsUpdates) {
  const kd::Tensor x = leaf({2}, 1);
  kd::Tensor view;
  {
    const kd::NoGradGuard no_grad;
    EXPECT_FALSE((x * 2).requires_grad());
    kd::ones(2, {.out = x});
    x -= 0.25;
    view = x[0];
  }
  EXPECT_EQ(values_of(x), (std::vector<double>{0.75, 0.75}));
  EXPECT_ERROR(x.normal_(), "leaf");
  EXPECT_ERROR(view.add_(1), "leaf");
}

TEST(Autograd, AChainOfAHundredThousandOverflowsNoStack) {
  const kd::Tensor x = leaf({}, 1);
  for (const bool differentiate : {true, false}) {
    kd::Tensor y = x;
    for (int i = 0; i < 100'000; ++i) y = i % 2 == 0 ? y + x : y.reshape({});
    if (differentiate) y.backward();
  }
  EXPECT_EQ(x.grad().item<double>(), 50'001);
}

TEST(Operations, TheMeanOfManyOnesIsOne) {
  EXPECT_EQ(kd::ones(1 << 14).expand({1 << 14, 1 << 14}).mean().item<float>(), 1.0F);
  EXPECT_EQ(kd::ones((1 << 24) + 6).sum().item<float>(), 16777222.0F);
}

TEST(Operations, ASumHasOneOrderOnAnyNumberOfThreads) {
  const kd::Tensor x = kd::randn(300'001, {.generator = kd::Generator(1), .dtype = kd::float64});
  std::vector<double> terms = values_of(x);
  while (terms.size() > 1) {
    std::vector<double> sums((terms.size() + 255) / 256);
    for (std::size_t i = 0; i < terms.size(); ++i) sums[i / 256] += terms[i];
    terms = sums;
  }
  EXPECT_EQ(x.sum().item<double>(), terms[0]);
}

TEST(Operations, ASparseMatrixMultipliesLikeItsDenseSelf) {
  kd::manual_seed(3);
  const kd::Tensor dense =
      kd::randint(-3, 4, {7, 5}, {.dtype = kd::float64}) * kd::bernoulli(0.5, {7, 5});
  for (const kd::Shape& size : {kd::Shape{5}, kd::Shape{5, 3}}) {
    const kd::Tensor x = kd::randint(1, 9, size, {.dtype = kd::float64, .requires_grad = true});
    const kd::Tensor twin = x.detach().clone().requires_grad_();
    const kd::Tensor got = kd::matmul(dense.to_sparse_csr(), x);
    const kd::Tensor want = kd::matmul(dense, twin);
    got.pow(2).sum().backward();
    want.pow(2).sum().backward();
    EXPECT_EQ(values_of(got), values_of(want));
    EXPECT_EQ(values_of(x.grad()), values_of(twin.grad()));
  }
  EXPECT_ERROR(kd::matmul(kd::arange(3), kd::arange(3)), "floating-point");
}

}  // namespace
