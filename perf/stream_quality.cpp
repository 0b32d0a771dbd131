// Feeds statistical tests of the default engine.
//   stream_quality words|seeds|calls   raw words on standard output, for dieharder -g 200
//   stream_quality ids|steps           the same from KeyedPools
//   stream_quality tails LOG2_COUNT    tail counts of float32 normals against their expectation

#include <cmath>
#include <cstdio>
#include <kindling/sampler.hpp>

#include "random/transforms.hpp"

namespace {

namespace kd = kindling;
using kd::detail::Key;
using kd::detail::tile_lanes;
using kd::detail::tile_steps;

constexpr int interleaved = 8;

Key next_key(const kd::Generator& generator) {
  const std::string json = kd::recipe::rand({}, {.generator = generator}).to_json();
  return kd::detail::parse_key(json.substr(json.find("\"key\":\"") + 7, 32));
}

/// Word i of every key, then word i + 1 of every key, until the reader stops reading.
void write_words(const std::vector<Key>& keys) {
  std::vector<std::uint64_t> words(keys.size() * tile_lanes * tile_steps);
  for (std::uint64_t tile = 0;; ++tile) {
    for (std::size_t k = 0; k < keys.size(); ++k) {
      for (int lane = 0; lane < tile_lanes; ++lane) {
        Kokkos::Random_XorShift64<Kokkos::DefaultHostExecutionSpace> generator(
            kd::detail::scalar::lane_state(keys[k], tile * tile_lanes + lane));
        for (int step = 0; step < tile_steps; ++step)
          words[(step * tile_lanes + lane) * keys.size() + k] = generator.urand64();
      }
    }
    if (std::fwrite(words.data(), 8, words.size(), stdout) != words.size()) return;
  }
}

/// Two words of each id in turn, as particles take them, from each of the pools of so many steps.
void write_pool_words(int steps) {
  std::vector<kd::KeyedPool> pools;
  pools.reserve(steps);
  for (int step = 0; step < steps; ++step) pools.emplace_back(kd::Generator(0).fork(step));
  std::vector<std::uint64_t> words;
  for (std::uint64_t id = 0;; words.clear()) {
    for (; words.size() < 4096; ++id) {
      for (const kd::KeyedPool& pool : pools) {
        auto draws = pool.get_state(id);
        words.insert(words.end(), {draws.urand64(), draws.urand64()});
      }
    }
    if (std::fwrite(words.data(), 8, words.size(), stdout) != words.size()) return;
  }
}

bool tails_are_normal(int log2_count) {
  constexpr std::int64_t piece = 1 << 16;
  constexpr int levels = 8;
  const auto level = [](int index) { return 3 + 0.5 * index; };
  const std::int64_t total = std::int64_t{1} << log2_count;
  const kd::Recipe normals = kd::recipe::randn({total}, {.generator = kd::Generator(0)});
  const kd::Tensor buffer = kd::empty(piece);
  const float* values = buffer.data<float>();
  std::int64_t beyond[levels] = {};
  for (std::int64_t first = 0; first < total; first += piece) {
    normals.materialize_into(buffer, {{first}, {piece}});
    for (std::int64_t i = 0; i < piece; ++i) {
      for (int l = 0; l < levels && std::abs(values[i]) > level(l); ++l) ++beyond[l];
    }
  }
  bool passed = true;
  std::printf("sigma      counted     expected      z\n");
  for (int l = 0; l < levels; ++l) {
    const double expected = static_cast<double>(total) * std::erfc(level(l) / std::sqrt(2.0));
    const double z = (static_cast<double>(beyond[l]) - expected) / std::sqrt(expected);
    std::printf("%5.1f %12lld %12.1f %6.2f\n", level(l), static_cast<long long>(beyond[l]),
                expected, z);
    passed = passed && (std::abs(z) < 4.5 || (expected < 1 && beyond[l] <= 4));
  }
  return passed;
}

}  // namespace

int main(int argc, char** argv) try {
  const kd::ScopeGuard guard(argc, argv);
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "tails" && argc == 3)
    return tails_are_normal(std::clamp(std::stoi(argv[2]), 16, 60)) ? 0 : 1;
  if (mode == "ids" || mode == "steps") {
    write_pool_words(mode == "ids" ? 1 : interleaved);
    return 0;
  }
  if (mode != "words" && mode != "seeds" && mode != "calls")
    throw kd::Error("usage: stream_quality words|seeds|calls|ids|steps|tails LOG2_COUNT");
  const kd::Generator generator(0);
  std::vector<Key> keys(mode == "words" ? 1 : interleaved);
  for (std::size_t k = 0; k < keys.size(); ++k)
    keys[k] = next_key(mode == "seeds" ? kd::Generator(k) : generator);
  write_words(keys);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
