// Partitions and distributed tensors, also on communicators other than the world.

#include <cmath>
#include <span>

#include "core/system.hpp"
#include "distributed/partition.hpp"
#include "ranks.hpp"

namespace {

TEST(Distributed, EveryFactoryGivesEachRankItsSliceOnAnyCommunicator) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank_in() % 2, -rank_in(), &half);
  for (MPI_Comm comm : {MPI_Comm(MPI_COMM_WORLD), half}) {
    for (const kd::Shape& size : std::vector<kd::Shape>{{5000}, {1, 999}, {2, 2}, {0, 3}, {}}) {
      for (const kd::Recipe& recipe : recipes_of_every_kind(
               size, size.size() == 2 ? kd::Engine::mt19937 : kd::Engine::xorshift64)) {
        const kd::DistributedTensor tensor = kd::distribute(recipe, comm);
        EXPECT_TRUE(same_bits(tensor.local(), slice_of(recipe.materialize(), tensor.box())));
        EXPECT_EQ(hdf5::digest(tensor), hdf5::digest(recipe.materialize()));
      }
    }
  }
  MPI_Comm_free(&half);
}

TEST(Distributed, SharesAreEvenEvenWithMoreRanksThanRows) {
  const kd::Shape extent = kd::Partition({1, 2100}, MPI_COMM_WORLD).box().extent;
  EXPECT_EQ(extent, (kd::Shape{1, 2100 / world_size()}));
  EXPECT_ERROR(kd::Partition::from_grid({4, 4}, MPI_COMM_WORLD, {world_size(), 2}), "multiply");
}

TEST(Distributed, LikeFormsLeaveTheGeneratorWhereOneProcessWould) {
  for (const kd::Engine engine : {kd::Engine::xorshift64, kd::Engine::mt19937}) {
    const kd::Generator shared(4, engine);
    const kd::Generator alone(4, engine);
    const kd::Recipe model = kd::recipe::zeros({3, 5, 7, 7}, {.memory_format = kd::channels_last});
    const kd::DistributedTensor input = kd::distribute(model, MPI_COMM_WORLD);
    const kd::DistributedTensor noise = kd::randn_like(input, {.generator = shared});
    EXPECT_TRUE(same_bits(
        noise.local(),
        slice_of(kd::randn_like(model.materialize(), {.generator = alone}), input.box())));
    EXPECT_EQ(shared.get_state(), alone.get_state());
    EXPECT_EQ(kd::full_like(input, 3, {.dtype = kd::int8}).box(), input.box());
  }
}

TEST(Distributed, RanksThatDisagreeAllGetAnError) {
  if (world_size() == 1) GTEST_SKIP() << "one rank agrees with itself";
  const kd::Generator own(is_last() ? 1 : 2);
  const std::string before = own.get_state();
  const kd::DistributedTensor zeros = kd::distribute(kd::recipe::zeros({8}), MPI_COMM_WORLD);
  EXPECT_ERROR(kd::randn_like(zeros, {.generator = own}), "disagree on the seed");
  EXPECT_EQ(own.get_state(), before);
  EXPECT_ERROR(kd::distribute(kd::recipe::zeros({is_last() ? 9 : 8}), MPI_COMM_WORLD),
               "disagree on the shape");
  EXPECT_ERROR(kd::Partition::from_box({8}, MPI_COMM_WORLD, {{is_last() ? 8 : 0}, {1}}),
               "leaves size");
  EXPECT_ERROR(hdf5::write(Scratch().path, {{"x", kd::recipe::randn({8}, {.generator = own})}},
                           MPI_COMM_WORLD),
               "disagree");
}

/// The least area of the cuts, over every grid that leaves no block empty.
double least_area(std::span<const std::int64_t> sizes, std::int64_t ranks) {
  if (sizes.empty()) return ranks == 1 ? 0 : INFINITY;
  double least = INFINITY;
  for (std::int64_t parts = 1; parts <= std::min(ranks, sizes[0]); ++parts) {
    if (ranks % parts != 0) continue;
    least = std::min(least, static_cast<double>(parts - 1) / static_cast<double>(sizes[0]) +
                                least_area(sizes.subspan(1), ranks / parts));
  }
  return least;
}

TEST(Partition, TheDefaultGridIsAsReleasedAndAnotherHasTheLeastSurface) {
  using kd::detail::least_surface_grid;
  EXPECT_EQ(kd::detail::balanced_grid({1024, 1024, 1024}, 64), (kd::Shape{64, 1, 1}));
  EXPECT_EQ(least_surface_grid({1024, 1024, 1024}, 64), (kd::Shape{4, 4, 4}));
  EXPECT_EQ(least_surface_grid({1024, 1024, 1024}, 12), (kd::Shape{3, 2, 2}));
  EXPECT_EQ(least_surface_grid({2, 3}, 7), kd::detail::balanced_grid({2, 3}, 7));
  Dice dice(3);
  for (int trial = 0; trial < 300; ++trial) {
    const kd::Shape sizes{dice.between(1, 9), dice.between(400, 900), dice.between(1, 500),
                          dice.between(1, 50)};
    const std::int64_t ranks = dice.between(1, 400);
    const kd::Shape grid = least_surface_grid(sizes, ranks);
    double area = 0;
    for (int d = 0; d < 4; ++d)
      area += static_cast<double>(grid[d] - 1) / static_cast<double>(sizes[d]);
    ASSERT_EQ(grid[0] * grid[1] * grid[2] * grid[3], ranks);
    ASSERT_NEAR(area, least_area({sizes.data(), 4}, ranks), 1e-9) << sizes << " on " << ranks;
  }
  EXPECT_EQ(kd::Partition::with_least_surface({21, 2100}, MPI_COMM_WORLD).box().extent,
            (kd::Shape{21, 2100 / world_size()}));
  EXPECT_EQ(kd::Partition::with_least_surface({}, MPI_COMM_WORLD).box(), kd::Box{});
}

TEST(Partition, FollowsACartesianCommunicator) {
  const int across = world_size() % 2 == 0 ? 2 : 1;
  const int grid[] = {across, world_size() / across};
  const int periodic[] = {1, 0};
  MPI_Comm cart = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 2, grid, periodic, 1, &cart);
  int place[2] = {};
  MPI_Cart_coords(cart, rank_in(cart), 2, place);
  EXPECT_EQ(kd::Partition::from_cartesian({5 * grid[0], 3 * grid[1], 100}, cart).box(),
            (kd::Box{{5 * place[0], 3 * place[1], 0}, {5, 3, 100}}));
  EXPECT_ERROR(kd::Partition::from_cartesian({9}, cart), "a grid entry for each");
  EXPECT_ERROR(kd::Partition::from_cartesian({9}, MPI_COMM_WORLD), "MPI_Cart_create");
  MPI_Comm_free(&cart);
}

TEST(Distributed, AnOrderThatFitsOneRankButNotTheNodesIsRefused) {
  if (world_size() == 1) GTEST_SKIP() << "one rank has the node to itself";
  std::int64_t n = kd::detail::available_host_memory() / 8 / 10 * 7;
  MPI_Bcast(&n, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
  const kd::Recipe order =
      kd::recipe::randperm(n, {.generator = kd::Generator(1, kd::Engine::mt19937)});
  const auto ends = kd::Partition::from_box({n}, MPI_COMM_WORLD, {{rank_in()}, {1}});
  EXPECT_ERROR(kd::distribute(order, ends), std::to_string(world_size()) + " on one node need");
}

}  // namespace
