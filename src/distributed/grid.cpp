#include "distributed/grid.hpp"

#include "core/fail.hpp"
#include "core/strides.hpp"

namespace kindling::detail {
namespace {

std::int64_t largest_block(const Shape& sizes, const Shape& grid) {
  Shape block = sizes;
  for (std::size_t d = 0; d < sizes.size(); ++d) block[d] = ceil_div(sizes[d], grid[d]);
  return product(block);
}

Shape prime_factors(std::int64_t number) {
  Shape factors;
  for (std::int64_t prime = 2; prime * prime <= number; ++prime) {
    for (; number % prime == 0; number /= prime) factors.push_back(prime);
  }
  if (number > 1) factors.push_back(number);
  std::reverse(factors.begin(), factors.end());
  return factors;
}

}  // namespace

Shape balanced_grid(const Shape& sizes, std::int64_t ranks) {
  Shape grid = Shape::filled(sizes.size(), 1);
  for (const std::int64_t factor : prime_factors(ranks)) {
    Shape best;
    for (std::size_t d = 0; d < sizes.size(); ++d) {
      Shape candidate = grid;
      candidate[d] *= factor;
      if (best.empty() || largest_block(sizes, candidate) < largest_block(sizes, best))
        best = candidate;
    }
    grid = best;
  }
  return grid;
}

void require_grid_of(std::string_view function, const Shape& grid, std::int64_t ranks) {
  double count = 1;
  for (const std::int64_t entry : grid)
    count *= static_cast<double>(std::max<std::int64_t>(entry, 0));
  if (count != static_cast<double>(ranks)) {
    fail(function, "expected a grid whose entries multiply to the number of ranks, ", ranks,
         ", got ", grid);
  }
}

Box block_of(const Shape& sizes, const Shape& grid, std::int64_t rank) {
  const Shape place = unravel(rank, grid);
  Box block;
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    block.offset.push_back(share_start(sizes[d], grid[d], place[d]));
    block.extent.push_back(share_start(sizes[d], grid[d], place[d] + 1) - block.offset[d]);
  }
  return block;
}

}  // namespace kindling::detail
