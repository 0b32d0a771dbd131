// A tensor of which each rank holds a box, and the functions that make one.

#pragma once

#include <kindling/distributed/partition.hpp>
#include <kindling/factories/factories.hpp>

namespace kindling {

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

}  // namespace kindling
