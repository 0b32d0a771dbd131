// Compares exp, log and tanh of every float with the C library's in double.

#include <kindling/kindling.hpp>

#include "float_distance.hpp"

namespace kd = kindling;

int main(int argc, char** argv) try {
  const kd::ScopeGuard guard(argc, argv);
  constexpr std::int64_t batch = 1 << 22;
  const kd::Tensor all = kd::empty(batch);
  float* x = all.data<float>();
  std::int64_t worst[3] = {};
  const auto compare = [&](int function, const kd::Tensor& result, double (*exact)(double)) {
    const float* got = result.data<float>();
    for (std::int64_t i = 0; i < batch; ++i)
      worst[function] =
          std::max(worst[function], units_apart(got[i], static_cast<float>(exact(x[i]))));
  };
  for (std::int64_t first = 0; first < std::int64_t{1} << 32; first += batch) {
    for (std::int64_t i = 0; i < batch; ++i)
      x[i] = std::bit_cast<float>(static_cast<std::uint32_t>(first + i));
    compare(0, all.exp(), [](double v) { return std::exp(v); });
    compare(1, all.log(), [](double v) { return std::log(v); });
    compare(2, all.tanh(), [](double v) { return std::tanh(v); });
  }
  std::cout << "the worst error, in units of the last place: exp " << worst[0] << ", log "
            << worst[1] << ", tanh " << worst[2] << '\n';
  return std::ranges::max(worst) <= 4 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
