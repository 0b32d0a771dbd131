#pragma once

#include <mpi.h>

#include <kindling/core/shape.hpp>

namespace kindling {

/// Which box of a shape this rank holds. Making one is collective: if ranks disagree, or one gives
/// a bad argument, all of them throw. The communicator must outlive it.
class Partition {
 public:
  /// On the process grid that makes the largest block smallest.
  Partition(const Shape& sizes, MPI_Comm comm);
  /// On a process grid with one entry a dimension, over which ranks count in row-major order.
  static Partition from_grid(const Shape& sizes, MPI_Comm comm, const Shape& grid);
  /// With the box that each rank names for itself. Boxes may overlap or wrap, as halos do.
  static Partition from_box(const Shape& sizes, MPI_Comm comm, const Box& box);

  const Shape& sizes() const { return sizes_; }
  MPI_Comm comm() const { return comm_; }
  const Box& box() const { return box_; }
  /// Empty for a partition from boxes.
  const Shape& grid() const { return grid_; }

 private:
  Partition(const Shape& sizes, MPI_Comm comm, const Shape* grid, const Box* box);

  Shape sizes_;
  MPI_Comm comm_;
  Shape grid_;
  Box box_;
};

}  // namespace kindling
