// Makes each rank's box of a recipe, once the ranks agree on it.

#include <kindling/distributed.hpp>

#include "core/error.hpp"
#include "core/shape.hpp"
#include "distributed/communicator.hpp"
#include "factories/catalog.hpp"
#include "factories/recipe.hpp"
#include "random/engine.hpp"

namespace kindling {

using detail::Communicator;
using detail::concat;
using detail::fail;

DistributedTensor::DistributedTensor(Partition partition, Tensor local)
    : partition_(std::move(partition)), local_(std::move(local)) {
  const Communicator communicator(partition_.comm());
  communicator.throw_on_all_if_any_fails([&] {
    if (local_.sizes() != box().extent) {
      fail("DistributedTensor", "the box has extent ", box().extent,
           ", but the local tensor has size ", local_.sizes());
    }
  });
  communicator.require_same("DistributedTensor", "the dtype", concat(dtype()));
}

DistributedTensor distribute(const Recipe& recipe, const Partition& partition,
                             const PlacementOptions& options) {
  const Communicator communicator(partition.comm());
  const detail::SourceTraits& traits = recipe.plan().traits();
  communicator.require_same("distribute", "the shape", concat(recipe.sizes()));
  communicator.require_same("distribute", "the seed",
                            concat(traits.call != nullptr ? traits.call->seed() : 0));
  communicator.require_same("distribute", "the recipe (or on the calls made before it)",
                            recipe.to_json());
  if (recipe.sizes() != partition.sizes()) {
    fail("distribute", "the recipe has size ", recipe.sizes(), ", but the partition has ",
         partition.sizes());
  }
  const bool makes_values = detail::product(partition.box().extent) > 0 &&
                            !options.device.value_or(get_default_device()).is_meta();
  detail::require_node_memory("distribute", communicator, makes_values ? traits.kept_bytes : 0);
  Tensor local;
  communicator.throw_on_all_if_any_fails([&] {
    local = detail::on_behalf_of("distribute",
                                 [&] { return recipe.materialize(partition.box(), options); });
  });
  return {partition, local};
}

DistributedTensor distribute(const Recipe& recipe, MPI_Comm comm, const PlacementOptions& options) {
  return distribute(recipe, Partition(recipe.sizes(), comm), options);
}

namespace detail {

DistributedTensor build_like(const Call& call, const DistributedTensor& input,
                             const LikeOptions& options) {
  return build_like(call, input,
                    RandomLikeOptions{{},
                                      options.dtype,
                                      options.layout,
                                      options.device,
                                      options.requires_grad,
                                      options.pin_memory,
                                      options.memory_format});
}

DistributedTensor build_like(const Call& call, const DistributedTensor& input,
                             const RandomLikeOptions& options) {
  const Communicator communicator(input.partition().comm());
  const Tensor& local = input.local();
  // A block of size 1 does not show the memory order, so all ranks use that of rank 0, whose block
  // is the largest.
  Shape strides = local.layout() == strided ? local.strides() : row_major_strides(local.sizes());
  if (!communicator.is_root()) std::fill(strides.begin(), strides.end(), 0);
  communicator.reduce(std::span(strides.data(), strides.size()), MPI_SUM);

  const Generator generator = options.generator.value_or(default_generator());
  const bool can_rewind =
      factory_named(call.function).random && !LockedState(generator)->is_borrowed();
  const std::string state = can_rewind ? generator.get_state() : "";
  try {
    std::optional<Recipe> made;
    communicator.throw_on_all_if_any_fails([&] {
      const Tensor whole =
          local.layout() == strided
              ? empty_strided(input.sizes(), strides_in_order(input.sizes(), strides),
                              {.dtype = input.dtype(), .device = "meta"})
              : empty(input.sizes(),
                      {.dtype = input.dtype(), .layout = local.layout(), .device = "meta"});
      made = build_like(
          call, whole,
          recipe::RandomOptions{generator, options.dtype, options.layout, options.memory_format});
    });
    return distribute(
        made.value(), input.partition(),
        {options.device.value_or(local.device()), options.requires_grad, options.pin_memory});
  } catch (const Error&) {
    if (can_rewind) generator.set_state(state);
    throw;
  }
}

}  // namespace detail
}  // namespace kindling
