// Prints calls a second of libtorch's smallest factories, in the form that perf/peers.py reads.

#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>

#include <chrono>
#include <iostream>

template <class Call>
double calls_a_second(const Call& call) {
  constexpr int calls = 300'000;
  for (int i = 0; i < calls / 10; ++i) call();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) call();
  return calls / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main() {
  std::cout << "{\"libtorch zeros_small\": " << calls_a_second([] { return at::zeros({2, 3}); })
            << ", \"libtorch randn_small\": " << calls_a_second([] { return at::randn({2, 3}); })
            << "}\n";
}
