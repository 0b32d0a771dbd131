// The ways to give each rank a box of a shape.

#include <kindling/distributed/partition.hpp>

#include "base/fail.hpp"
#include "distributed/grid.hpp"
#include "distributed/team.hpp"
#include "tensor/box.hpp"
#include "tensor/strides.hpp"

namespace kindling {

using detail::fail;
using detail::Team;

Partition::Partition(Undivided, const Shape& sizes, MPI_Comm comm, const std::string& method)
    : sizes_(sizes), comm_(comm) {
  const Team team(comm);
  team.require_same("Partition", "the shape", detail::concat(sizes));
  team.require_same("Partition", "the grid", method);
  detail::checked_numel("Partition", sizes);
}

// All ranks have the same grid and sizes here, so they all throw or none does.
void Partition::take_block_of(const Shape& grid) {
  const Team team(comm_);
  if (grid.size() != sizes_.size())
    fail("Partition", "expected a grid entry for each of ", sizes_, ", got ", grid);
  // Every rank holds the one element of a scalar.
  if (!sizes_.empty()) detail::require_grid_of("Partition", grid, team.size());
  grid_ = grid;
  box_ = detail::block_of(sizes_, grid, team.rank());
}

Partition::Partition(const Shape& sizes, MPI_Comm comm)
    : Partition(Undivided{}, sizes, comm, "the default") {
  take_block_of(detail::balanced_grid(sizes, Team(comm).size()));
}

Partition Partition::with_least_surface(const Shape& sizes, MPI_Comm comm) {
  Partition partition(Undivided{}, sizes, comm, "the least surface");
  partition.take_block_of(detail::least_surface_grid(sizes, Team(comm).size()));
  return partition;
}

Partition Partition::from_cartesian(const Shape& sizes, MPI_Comm comm) {
  Partition partition(Undivided{}, sizes, comm, "the communicator's");
  // MPI numbers the ranks of a Cartesian communicator in row-major order, as block_of does.
  auto grid = Team(comm).cartesian_grid();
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
  Team(comm).agree([&] { detail::check_box("Partition", sizes, box); });
  partition.box_ = box;
  if (box.offset.empty()) partition.box_.offset = Shape::filled(sizes.size(), 0);
  return partition;
}

}  // namespace kindling
