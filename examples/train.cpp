// Fits sin(x) with a two-layer network and momentum. The loss falls below 0.001.

#include <cmath>
#include <iomanip>
#include <kindling/kindling.hpp>
#include <vector>
namespace kd = kindling;

int main(int argc, char** argv) try {
  const kd::ScopeGuard guard(argc, argv);
  kd::manual_seed(0);
  constexpr int samples = 64;
  constexpr int hidden = 16;

  const kd::Tensor x = kd::linspace(-3, 3, samples).reshape({samples, 1});
  std::vector<float> sines(samples);
  for (int i = 0; i < samples; ++i) sines[i] = std::sin(x.at<float>({i, 0}));
  const kd::Tensor target = kd::from_values(sines, {samples, 1});

  const kd::Tensor w1 = kd::randn(1, hidden, {.requires_grad = true});
  const kd::Tensor b1 = kd::randn(hidden, {.requires_grad = true});
  const kd::Tensor w2 = (kd::randn(hidden, 1) / hidden).requires_grad_();
  const kd::Tensor parameters[] = {w1, b1, w2};
  const kd::Tensor momenta[] = {kd::zeros_like(w1), kd::zeros_like(b1), kd::zeros_like(w2)};

  std::cout << std::fixed << std::setprecision(5);
  kd::Tensor loss;
  for (int step = 0; step < 1000; ++step) {
    const kd::Tensor prediction = kd::matmul(kd::tanh(kd::matmul(x, w1) + b1), w2);
    loss = (prediction - target).pow(2).mean();
    loss.backward();
    if (step % 200 == 0) std::cout << "step " << step << ": loss " << loss.item<float>() << '\n';

    const kd::NoGradGuard no_grad;
    for (int p = 0; p < 3; ++p) {
      momenta[p].mul_(0.9).add_(parameters[p].grad());
      parameters[p] -= 0.05 * momenta[p];
      parameters[p].grad().zero_();
    }
  }
  std::cout << "final loss " << loss.item<float>() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
