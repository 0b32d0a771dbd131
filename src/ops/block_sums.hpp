// The first step of a reduction: the sums of blocks of terms.

#pragma once

#include <kindling/tensor/tensor.hpp>
#include <string>

#include "fill/walk.hpp"

namespace kindling::detail {

/// Terms are added in blocks of this many, then the blocks' sums are, and so on. The order depends
/// on the tensor alone, and the rounding error grows with the logarithm of its size.
inline constexpr std::int64_t block_terms = 256;

struct BlockSums {
  Walk<2> kept;  ///< Over the results, and the first term of each.
  Walk<1> summed_outer;
  Walk<1>::Axis summed_inner;
  std::int64_t count;   ///< Of a result's terms.
  std::int64_t blocks;  ///< Likewise.
};

/// For a real or integer tensor on the host. Each block keeps its order, and vectors add many
/// blocks side by side. `sums` is float64 or int64, with a row for each result.
void sum_blocks_on_host(const std::string& label, const Tensor& sums, const Tensor& x,
                        const BlockSums& loops);

}  // namespace kindling::detail
