// The factories, each beside its PyTorch line.

#include <kindling/kindling.hpp>
namespace kd = kindling;

int main(int argc, char** argv) try {
  kd::ScopeGuard guard(argc, argv);  // starts Kokkos unless the host program already has

  // a = torch.zeros(2, 3, dtype=torch.float32)
  auto a = kd::zeros(2, 3, {.dtype = kd::float32});
  // b = torch.zeros((2, 3), dtype=torch.float64, device="cpu")
  auto b = kd::zeros({2, 3}, {.dtype = kd::float64, .device = "cpu"});
  // c = torch.zeros_like(b, requires_grad=True, memory_format=torch.contiguous_format)
  auto c = kd::zeros_like(b, {.requires_grad = true, .memory_format = kd::contiguous_format});
  std::cout << a << '\n' << c << '\n';

  // gen = torch.Generator().manual_seed(42)
  kd::Generator gen(42);
  // x = torch.randn((2, 3), generator=gen, dtype=torch.float32)
  auto x = kd::randn({2, 3}, {.generator = gen, .dtype = kd::float32});
  // torch.randn((2, 3), generator=gen, out=x)
  kd::randn({2, 3}, {.generator = gen, .out = x});
  // print(x, x.mean().item(), x[0, 0].item())
  std::cout << x << ' ' << x.mean().item<float>() << ' ' << x.data<float>()[0] << '\n';

  // torch.manual_seed(42); print(torch.randn(2, 3)), with the very same numbers
  kd::set_default_engine(kd::Engine::mt19937);
  kd::manual_seed(42);
  std::cout << kd::randn(2, 3) << '\n';

  // PyTorch has no such line: four rows of the noise of any time step, out of 10^12 values.
  const int step = 1200;
  kd::Recipe huge =
      kd::recipe::randn({1'000'000, 1'000'000}, {.generator = gen.fork("noise").fork(step)});
  std::cout << huge.materialize({.offset = {500'000, 0}, .extent = {4, 1024}}) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
