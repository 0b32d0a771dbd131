// Prints a hash of every vector kernel's output. It needs no Kokkos, so scripts/check-slow can
// build it for NEON, run it under qemu, and compare it with the scalar kernels that the pinned bits
// cover.

#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

#include "backend/simd.hpp"
// After the line above, which chooses the targets.
#include <hwy/targets.h>

#include "fill/scatter.hpp"
#include "fnv_hash.hpp"
#include "job/digest_kernel.hpp"
#include "random/mt19937/kernels.hpp"
#include "random/permutation_host.hpp"
#include "random/xorshift64/host_kernel.hpp"

using namespace kindling;
using namespace kindling::detail;

namespace {

constexpr std::int64_t count = 50'000;
constexpr Key key{1, 2};

template <class T>
void show(const char* what, const std::vector<T>& values) {
  std::printf("%s %016llx\n", what,
              static_cast<unsigned long long>(hash_of(values.data(), values.size() * sizeof(T))));
}

void show_draws() {
  std::vector<std::int64_t> out(count);
  const auto run = [&](const char* what, const Distribution& distribution) {
    draw_run(distribution, key, (1LL << 40) + 17, count, out.data());
    show(what, out);
  };
  for (const DType dtype : {float16, bfloat16, float32, float64}) {
    for (const double scale : {1.0, 1e-6, 3e4, 1e-39})
      run("normal", {.dtype = dtype, .scale = scale});
    run("truncated",
        {.dtype = dtype, .lowest = -1, .highest = 2, .truncation = choose_truncation(0, 1, -1, 2)});
    run("uniform", {.kind = Distribution::Kind::uniform, .dtype = dtype, .highest = 0.875});
  }
  for (const DType dtype : {int8, int16, int32, int64})
    run("integer", {.kind = Distribution::Kind::integer, .dtype = dtype, .range = 101});
  run("wide", {.kind = Distribution::Kind::integer, .dtype = int64, .range = ~0ULL / 3});
  run("bernoulli", {.kind = Distribution::Kind::bernoulli, .dtype = bool_, .range = 1ULL << 51});
  permute_run(keyed_feistel(1'000'003, key), 5, count, out.data());
  show("permutation", out);
}

void show_kernels_on_words() {
  constexpr std::int64_t size = 4096;
  std::vector<std::uint32_t> raw(mt_state_words + size);
  std::generate_n(raw.begin(), mt_state_words, std::mt19937(1));
  mt_extend(raw.data() + mt_state_words, size);
  std::vector<std::uint32_t> words(size);
  mt_temper(raw.data(), size, words.data());
  mt_combine(raw.data(), std::vector<std::uint16_t>{0, 3, 700}, words.data());
  show("mt words", words);
  std::vector<float> singles(size);
  mt_uniforms({.scale = 0.7, .shift = 0.1}, words.data(), size / 2, singles.data());
  mt_normal_blocks({}, words.data(), size / 2, singles.data() + size / 2);
  show("mt floats", singles);
  std::vector<std::uint64_t> wide(size);
  std::generate(wide.begin(), wide.end(), std::mt19937_64(1));
  std::vector<double> doubles(size);
  mt_normal_pairs({}, wide.data(), wide.data() + size / 2, size / 2, doubles.data(),
                  doubles.data() + size / 2);
  show("mt doubles", doubles);
  for (const std::int64_t width : {1, 2, 4, 8}) {
    std::vector<std::uint64_t> out(size);
    scatter_panel({wide.data(), 50, out.data(), 1, 41, 37, 45, false}, width);
    if (width < 8)
      out.push_back(weighted_sum(words.data(), width, 1021, raw.data(), raw.data() + 1));
    show("transpose and digest", out);
  }
}

}  // namespace

int main() {
  std::printf("target %s\n", hwy::TargetName(HWY_STATIC_TARGET));
  show_draws();
  show_kernels_on_words();
}
