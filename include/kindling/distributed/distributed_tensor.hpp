#pragma once

#include <kindling/distributed/partition.hpp>
#include <kindling/factories/factories.hpp>

namespace kindling {

/// This rank's box of a tensor. Every function here that makes one is collective.
class DistributedTensor {
 public:
  /// Over values that the application has, such as from_view of a View's interior.
  DistributedTensor(Partition partition, Tensor local);

  const Tensor& local() const { return local_; }
  const Box& box() const { return partition_.box(); }
  const Partition& partition() const { return partition_; }
  /// Of the whole tensor.
  const Shape& sizes() const { return partition_.sizes(); }
  DType dtype() const { return local_.dtype(); }

 private:
  Partition partition_;
  Tensor local_;
};

/// Makes each rank's box of any factory's recipe. All ranks must have made the same recipe, which
/// leaves each one's generator where a single process's would be; if not, all of them throw.
DistributedTensor distribute(const Recipe& recipe, const Partition& partition,
                             const PlacementOptions& options = {});
DistributedTensor distribute(const Recipe& recipe, MPI_Comm comm,
                             const PlacementOptions& options = {});

namespace detail {
DistributedTensor build_like(const Call& call, const DistributedTensor& input,
                             const LikeOptions& options);
DistributedTensor build_like(const Call& call, const DistributedTensor& input,
                             const RandomLikeOptions& options);
}  // namespace detail

// zeros_like, randn_like and the rest, which keep their input's partition.
#define KINDLING_RESULT DistributedTensor
#define KINDLING_INPUT DistributedTensor
#include <kindling/factories/like_signatures.inc>
#undef KINDLING_INPUT
#undef KINDLING_RESULT

}  // namespace kindling
