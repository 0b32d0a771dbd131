// Which words of mt19937 PyTorch's CPU generator turns into which values.

#pragma once

#include <cstdint>
#include <optional>

#include "random/distribution.hpp"

namespace kindling::detail {

/// How far a generator has come, or where a call starts.
struct MtPosition {
  std::uint64_t word = 0;
  /// The first word of an earlier pair of normals whose second is still unused.
  std::optional<std::uint64_t> spare{};
};

/// How far a call moves the position: by plain words, or by normals that are drawn in pairs.
struct WordUse {
  std::uint64_t words = 0;
  std::uint64_t paired_normals = 0;
};

/// One call, counted in real values in memory order.
struct TorchCall {
  const Distribution& distribution;
  std::int64_t reals;
  /// Whether the result is row-major without gaps, which decides how normals are drawn.
  bool contiguous;

  WordUse word_use() const;
  /// Values [first, first + count), in the distribution's dtype.
  void run(std::uint64_t seed, const MtPosition& start, std::int64_t first, std::int64_t count,
           void* out) const;
};

}  // namespace kindling::detail
