// Compares the vector exp, log and tanh with the C library's on every float, and pow on as many
// pairs.

#include <bit>
#include <cmath>
#include <kindling/kindling.hpp>

namespace kd = kindling;

namespace {

constexpr std::int64_t batch = 1 << 22;

template <class Exact>
std::int64_t differences(const kd::Tensor& got, const Exact& exact) {
  const float* values = got.data<float>();
  std::int64_t count = 0;
  for (std::int64_t i = 0; i < batch; ++i) {
    const float want = exact(i);
    count += std::bit_cast<std::uint32_t>(want) != std::bit_cast<std::uint32_t>(values[i]) ? 1 : 0;
  }
  return count;
}

}  // namespace

int main(int argc, char** argv) try {
  const kd::ScopeGuard guard(argc, argv);
  const kd::Tensor all = kd::empty(batch);
  float* x = all.data<float>();
  std::int64_t wrong[4] = {};
  for (std::int64_t first = 0; first < std::int64_t{1} << 32; first += batch) {
    for (std::int64_t i = 0; i < batch; ++i)
      x[i] = std::bit_cast<float>(static_cast<std::uint32_t>(first + i));
    // Powers that neither overflow nor vanish, and whole ones for half of the bases.
    kd::Tensor exponents = kd::uniform(-100, 100, {batch}) / (all * all).log();
    if (first / batch % 2 == 0) exponents = kd::randint(-9, 10, {batch}, {.dtype = kd::float32});
    const float* y = exponents.data<float>();
    wrong[0] += differences(all.exp(), [&](auto i) { return std::exp(x[i]); });
    wrong[1] += differences(all.log(), [&](auto i) { return std::log(x[i]); });
    wrong[2] += differences(all.tanh(), [&](auto i) { return std::tanh(x[i]); });
    wrong[3] += differences(kd::pow(all, exponents),
                            [&](auto i) { return y[i] == 2 ? x[i] * x[i] : std::pow(x[i], y[i]); });
  }
  std::cout << "differences: exp " << wrong[0] << ", log " << wrong[1] << ", tanh " << wrong[2]
            << ", pow " << wrong[3] << '\n';
  return wrong[0] + wrong[1] + wrong[2] + wrong[3] == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
