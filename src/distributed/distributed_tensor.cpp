#include <kindling/distributed/distributed_tensor.hpp>

#include "core/fail.hpp"
#include "core/strides.hpp"
#include "distributed/grid.hpp"
#include "distributed/team.hpp"
#include "factories/materialize.hpp"
#include "factories/table.hpp"

namespace kindling {

using detail::concat;
using detail::fail;
using detail::Team;

Partition::Partition(const Shape& sizes, MPI_Comm comm, const Shape* grid, const Box* box)
    : sizes_(sizes), comm_(comm) {
  const Team team(comm);
  team.require_same("Partition", "the shape", concat(sizes));
  team.require_same("Partition", "the grid",
                    grid != nullptr  ? concat(*grid)
                    : box != nullptr ? "its own box"
                                     : "none");
  team.agree([&] {
    detail::checked_numel("Partition", sizes);
    if (box != nullptr) {
      detail::check_box("Partition", sizes, *box);
      box_ = *box;
      if (box_.offset.empty()) box_.offset = Shape::filled(sizes.size(), 0);
      return;
    }
    grid_ = grid != nullptr ? *grid : detail::balanced_grid(sizes, team.size());
    if (grid_.size() != sizes.size())
      fail("Partition", "expected a grid entry for each of ", sizes, ", got ", grid_);
    // Every rank holds the one element of a scalar.
    if (!sizes.empty()) detail::require_grid_of("Partition", grid_, team.size());
    box_ = detail::block_of(sizes, grid_, team.rank());
  });
}

Partition::Partition(const Shape& sizes, MPI_Comm comm)
    : Partition(sizes, comm, nullptr, nullptr) {}

Partition Partition::from_grid(const Shape& sizes, MPI_Comm comm, const Shape& grid) {
  return {sizes, comm, &grid, nullptr};
}

Partition Partition::from_box(const Shape& sizes, MPI_Comm comm, const Box& box) {
  return {sizes, comm, nullptr, &box};
}

DistributedTensor::DistributedTensor(Partition partition, Tensor local)
    : partition_(std::move(partition)), local_(std::move(local)) {
  const Team team(partition_.comm());
  team.agree([&] {
    if (local_.sizes() != box().extent) {
      fail("DistributedTensor", "the box has extent ", box().extent,
           ", but the local tensor has size ", local_.sizes());
    }
  });
  team.require_same("DistributedTensor", "the dtype", concat(dtype()));
}

DistributedTensor distribute(const Recipe& recipe, const Partition& partition,
                             const PlacementOptions& options) {
  const Team team(partition.comm());
  const detail::Stream& stream = recipe.plan().stream;
  team.require_same("distribute", "the shape", concat(recipe.sizes()));
  team.require_same("distribute", "the seed", concat(stream.seed));
  team.require_same("distribute", "the recipe (or on the calls made before it)", recipe.to_json());
  if (recipe.sizes() != partition.sizes()) {
    fail("distribute", "the recipe has size ", recipe.sizes(), ", but the partition has ",
         partition.sizes());
  }
  Tensor local;
  team.agree([&] { local = recipe.materialize(partition.box(), options); });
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
  const Team team(input.partition().comm());
  const Tensor& local = input.local();
  // A block of size 1 says nothing of the memory order, so all go by the first rank's, the largest.
  Shape strides = local.layout() == strided ? local.strides() : row_major_strides(local.sizes());
  if (!team.is_first()) std::fill(strides.begin(), strides.end(), 0);
  team.reduce(std::span(strides.data(), strides.size()), MPI_SUM);

  const Generator generator = options.generator.value_or(default_generator());
  const bool can_rewind =
      factory_named(call.function).random && !take_stream(generator, {}, false).supply;
  const std::string state = can_rewind ? generator.get_state() : "";
  try {
    std::optional<Recipe> made;
    team.agree([&] {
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
