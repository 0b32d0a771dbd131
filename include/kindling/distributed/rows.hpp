// Rows that ranks hold in any order, such as those of particles.

#pragma once

#include <kindling/distributed/distributed_tensor.hpp>
#include <kindling/tensor/view_checks.hpp>

namespace kindling {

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
