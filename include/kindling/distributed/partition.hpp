// How a shape is divided among ranks.

#pragma once

#include <mpi.h>

#include <kindling/tensor/shape.hpp>
#include <string>

namespace kindling {

/// Which box of a shape this rank holds. Making one is collective: if ranks disagree, or one gives
/// a bad argument, all of them throw. The communicator must outlive it.
class Partition {
 public:
  /// On the process grid that makes the largest block smallest.
  Partition(const Shape& sizes, MPI_Comm comm);
  /// On the process grid whose cuts have the least area, which makes halos smallest.
  static Partition with_least_surface(const Shape& sizes, MPI_Comm comm);
  /// On the grid of a communicator from MPI_Cart_create. Dimensions beyond that grid's stay whole.
  static Partition from_cartesian(const Shape& sizes, MPI_Comm comm);
  /// On a process grid with one entry a dimension, over which ranks count in row-major order.
  static Partition from_grid(const Shape& sizes, MPI_Comm comm, const Shape& grid);
  /// With the box that each rank names for itself. Boxes may overlap or wrap, as halos do.
  static Partition from_box(const Shape& sizes, MPI_Comm comm, const Box& box);

  /// Of the whole tensor.
  const Shape& sizes() const { return sizes_; }
  /// The ranks that share it.
  MPI_Comm comm() const { return comm_; }
  /// This rank's.
  const Box& box() const { return box_; }
  /// Empty for a partition from boxes.
  const Shape& grid() const { return grid_; }

 private:
  struct Undivided {};
  /// Checks that the ranks agree on the sizes and on `method`, and leaves the box to be set.
  Partition(Undivided, const Shape& sizes, MPI_Comm comm, const std::string& method);
  void take_block_of(const Shape& grid);

  Shape sizes_;
  MPI_Comm comm_;
  Shape grid_;
  Box box_;
};

}  // namespace kindling
