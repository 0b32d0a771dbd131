#pragma once

// Which words of mt19937 PyTorch's CPU generator turns into which values.

#include <cstdint>
#include <vector>

#include "random/draw.hpp"
#include "random/stream.hpp"

namespace kindling::detail {

/// One call, counted in real values in memory order.
struct TorchCall {
  const Draw& draw;
  std::int64_t reals;
  /// Whether the result is row-major without gaps, which decides how normals are drawn.
  bool contiguous;

  WordUse word_use() const;
  /// Values [first, first + count), in the draw's dtype.
  void run(const Stream& stream, std::int64_t first, std::int64_t count, void* out) const;
};

WordUse torch_randperm_use(std::int64_t size);
/// PyTorch shuffles in place, so the whole order must fit in memory. Throws if it does not.
void require_torch_randperm_fits(std::int64_t size);
std::vector<std::int64_t> torch_randperm(const Stream& stream, std::int64_t size);

}  // namespace kindling::detail
