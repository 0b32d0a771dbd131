// Chooses process grids, and gives each rank its box of a shape.

#include "distributed/partition.hpp"

#include <kindling/distributed.hpp>
#include <map>

#include "core/box.hpp"
#include "core/error.hpp"
#include "core/float_mode.hpp"
#include "core/shape.hpp"
#include "distributed/communicator.hpp"

namespace kindling {
namespace detail {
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

/// The best way found to give some ranks to the first dimensions.
struct Cuts {
  Shape grid;
  double area = 0;  ///< As a fraction of the number of elements.
};

/// Extends the best cuts for each number of remaining ranks by one more dimension.
std::map<std::int64_t, Cuts> with_dimension(const std::map<std::int64_t, Cuts>& before,
                                            std::int64_t size) {
  std::map<std::int64_t, Cuts> after;
  for (const auto& [left, cuts] : before) {
    for (std::int64_t parts = 1; parts <= std::min(left, size); ++parts) {
      if (left % parts != 0) continue;
      Cuts more{cuts.grid, cuts.area + static_cast<double>(parts - 1) / static_cast<double>(size)};
      more.grid.push_back(parts);
      const auto [best, is_new] = after.try_emplace(left / parts, more);
      // Among equal cuts the first is kept, which is the one that splits the early dimensions most.
      if (!is_new && more.area < best->second.area * (1 - 1e-12)) best->second = more;
    }
  }
  return after;
}

}  // namespace

Shape least_surface_grid(const Shape& sizes, std::int64_t ranks) {
  const StandardFloatMode float_mode;
  std::map<std::int64_t, Cuts> by_ranks_left{{ranks, {}}};
  for (const std::int64_t size : sizes) by_ranks_left = with_dimension(by_ranks_left, size);
  return by_ranks_left.contains(1) ? by_ranks_left[1].grid : balanced_grid(sizes, ranks);
}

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

}  // namespace detail

using detail::Communicator;
using detail::fail;

Partition::Partition(Undivided, const Shape& sizes, MPI_Comm comm, const std::string& method)
    : sizes_(sizes), comm_(comm) {
  const Communicator communicator(comm);
  communicator.require_same("Partition", "the shape", detail::concat(sizes));
  communicator.require_same("Partition", "the grid", method);
  detail::checked_numel("Partition", sizes);
}

// All ranks have the same grid and sizes here, so they all throw or none does.
void Partition::take_block_of(const Shape& grid) {
  const Communicator communicator(comm_);
  if (grid.size() != sizes_.size())
    fail("Partition", "expected a grid entry for each of ", sizes_, ", got ", grid);
  // Every rank holds the one element of a scalar.
  if (!sizes_.empty()) detail::require_grid_of("Partition", grid, communicator.size());
  grid_ = grid;
  box_ = detail::block_of(sizes_, grid, communicator.rank());
}

Partition::Partition(const Shape& sizes, MPI_Comm comm)
    : Partition(Undivided{}, sizes, comm, "the default") {
  take_block_of(detail::balanced_grid(sizes, Communicator(comm).size()));
}

Partition Partition::with_least_surface(const Shape& sizes, MPI_Comm comm) {
  Partition partition(Undivided{}, sizes, comm, "the least surface");
  partition.take_block_of(detail::least_surface_grid(sizes, Communicator(comm).size()));
  return partition;
}

Partition Partition::from_cartesian(const Shape& sizes, MPI_Comm comm) {
  Partition partition(Undivided{}, sizes, comm, "the communicator's");
  // MPI numbers the ranks of a Cartesian communicator in row-major order, as block_of does.
  auto grid = Communicator(comm).cartesian_grid();
  if (!grid) fail("Partition", "from_cartesian needs a communicator from MPI_Cart_create");
  while (grid->size() < sizes.size()) grid->push_back(1);
  partition.take_block_of(*grid);
  return partition;
}

Partition Partition::from_grid(const Shape& sizes, MPI_Comm comm, const Shape& grid) {
  Partition partition(Undivided{}, sizes, comm, detail::concat(grid));
  partition.take_block_of(grid);
  return partition;
}

Partition Partition::from_box(const Shape& sizes, MPI_Comm comm, const Box& box) {
  Partition partition(Undivided{}, sizes, comm, "its own box");
  Communicator(comm).throw_on_all_if_any_fails([&] { detail::check_box("Partition", sizes, box); });
  partition.box_ = box;
  if (box.offset.empty()) partition.box_.offset = Shape::filled(sizes.size(), 0);
  return partition;
}

}  // namespace kindling
