#pragma once

#include <cstdint>
#include <kindling/random/generator.hpp>
#include <memory>
#include <optional>

namespace kindling::detail {

/// An element's place in a tile is turn * 32 * (values a turn) + value * 32 + lane.
inline constexpr int tile_lanes = 32;
inline constexpr int tile_steps = 16;

struct Key {
  std::uint64_t first = 0;
  std::uint64_t second = 0;
};

/// What one random call took from its generator.
struct Stream {
  Engine engine = Engine::xorshift64;
  std::uint64_t seed = 0;
  Key key{};
  /// mt19937: the call's first word.
  std::uint64_t word = 0;
  /// mt19937: the first word of an earlier pair of normals whose second is still unused.
  std::optional<std::uint64_t> spare{};
  /// Set if the words come from the application's own pool.
  std::shared_ptr<const WordSupply> supply{};

  bool uses_pool() const { return engine != Engine::xorshift64 && engine != Engine::mt19937; }
};

/// How far a call moves mt19937: by plain words, or by normals that are drawn in pairs.
struct WordUse {
  std::uint64_t words = 0;
  std::uint64_t paired_normals = 0;
};

/// Takes the generator's next call or, with `advance` false, only looks at it.
Stream take_stream(const Generator& generator, WordUse use, bool advance);

/// Completes a stream of mt19937 with the key for what PyTorch does not define.
Key mt19937_key(std::uint64_t seed, std::uint64_t word);

}  // namespace kindling::detail
