// Tensors spread over the ranks of any MPI communicator.

#pragma once

#if __cplusplus < 202002L
#error "Kindling needs C++20: compile with -std=c++20, or link its CMake target"
#else

#include <mpi.h>

#include <kindling/core/shape.hpp>
#include <kindling/core/tensor.hpp>
#include <kindling/factories/factories.hpp>
#include <kindling/kindling.hpp>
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

/// This rank's box of a tensor. Every function here that makes one is collective.
class DistributedTensor {
 public:
  /// Over values that the application has, such as from_view of a View's interior.
  DistributedTensor(Partition partition, Tensor local);

  /// The values of this rank's box.
  const Tensor& local() const { return local_; }
  /// Where they lie in the whole tensor.
  const Box& box() const { return partition_.box(); }
  /// How the whole is divided.
  const Partition& partition() const { return partition_; }
  /// Of the whole tensor.
  const Shape& sizes() const { return partition_.sizes(); }
  /// The same on all ranks.
  DType dtype() const { return local_.dtype(); }

 private:
  Partition partition_;
  Tensor local_;
};

/// Makes each rank's box of any factory's recipe. All ranks must have made the same recipe, which
/// leaves each one's generator where a single process's would be; if not, all of them throw.
DistributedTensor distribute(const Recipe& recipe, const Partition& partition,
                             const PlacementOptions& options = {});
/// The same, on the default Partition of the communicator.
DistributedTensor distribute(const Recipe& recipe, MPI_Comm comm,
                             const PlacementOptions& options = {});

namespace detail {
DistributedTensor build_like(const Call& call, const DistributedTensor& input,
                             const LikeOptions& options);
DistributedTensor build_like(const Call& call, const DistributedTensor& input,
                             const RandomLikeOptions& options);
}  // namespace detail

// The `_like` forms keep their input's partition too.

/// Zeros, like the input.
inline DistributedTensor zeros_like(const DistributedTensor& input,
                                    const LikeOptions& options = {}) {
  return detail::build_like({"zeros_like"}, input, options);
}

/// Ones, like the input.
inline DistributedTensor ones_like(const DistributedTensor& input,
                                   const LikeOptions& options = {}) {
  return detail::build_like({"ones_like"}, input, options);
}

/// Values that are not specified, like the input.
inline DistributedTensor empty_like(const DistributedTensor& input,
                                    const LikeOptions& options = {}) {
  return detail::build_like({"empty_like"}, input, options);
}

/// One value, like the input.
inline DistributedTensor full_like(const DistributedTensor& input, const Scalar& fill_value,
                                   const LikeOptions& options = {}) {
  return detail::build_like({"full_like", {}, {fill_value}}, input, options);
}

/// Uniform reals in [0, 1), like the input.
inline DistributedTensor rand_like(const DistributedTensor& input,
                                   const RandomLikeOptions& options = {}) {
  return detail::build_like({"rand_like"}, input, options);
}

/// Standard normals, like the input.
inline DistributedTensor randn_like(const DistributedTensor& input,
                                    const RandomLikeOptions& options = {}) {
  return detail::build_like({"randn_like"}, input, options);
}

/// Uniform integers in [low, high), like the input.
inline DistributedTensor randint_like(const DistributedTensor& input, Integer low,
                                      std::integral auto high,
                                      const RandomLikeOptions& options = {}) {
  return detail::build_like({"randint_like", {}, {low.value, high}}, input, options);
}

/// Uniform integers in [0, high), like the input.
inline DistributedTensor randint_like(const DistributedTensor& input, Integer high,
                                      const RandomLikeOptions& options = {}) {
  return randint_like(input, 0, high.value, options);
}

/// An argument that is a Tensor or, with <kindling/kokkos.hpp> included, a View of any layout.
class TensorOrView {
 public:
  TensorOrView(Tensor tensor) : tensor_(std::move(tensor)) {}
  /// Waits for all of Kokkos' kernels, one of which may be writing it.
  template <class View, class = typename View::memory_space>
  TensorOrView(const View& view) : tensor_(detail::NeedsKindlingKokkosHpp<View>::settled(view)) {}
  operator const Tensor&() const { return tensor_; }

 private:
  Tensor tensor_;
};

/// The tensor whose row ids(p) is values(p, ...), to write or digest. Making one is collective: the
/// rows are copied into order, on the host, and each rank ends with as many as it gave.
class Rows : public DistributedTensor {
 public:
  /// Each id in [0, count) must be on one rank, once. If not, all ranks throw, and name an id.
  Rows(const TensorOrView& ids, const TensorOrView& values, std::int64_t count, MPI_Comm comm);
};

}  // namespace kindling

#endif
