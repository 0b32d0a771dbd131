// Runs on any number of ranks, and on communicators other than the world.

#include <filesystem>
#include <kindling/hdf5.hpp>

#include "../library/support.hpp"

namespace {

namespace hdf5 = kd::hdf5;

int rank_in(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

bool is_last() { return rank_in() == world_size() - 1; }

/// A path that all ranks share, and that is free before and after.
struct Scratch {
  std::string path = "parallel_test_" + std::to_string(world_size()) + ".h5";
  Scratch() { remove(); }
  ~Scratch() { remove(); }
  void remove() const {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank_in() == 0) std::remove(path.c_str());
    MPI_Barrier(MPI_COMM_WORLD);
  }
};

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

TEST(Hdf5, TensorsOfEveryKindComeBackOnAnotherPartition) {
  const Scratch file;
  const kd::Shape size{9, 14};
  const auto recipes = recipes_of_every_kind(size);
  const kd::Tensor sparse = kd::eye(3, 4).to_sparse_csr();
  std::vector<hdf5::Item> items{{"sparse", sparse},
                                {"scalar", kd::tensor(2.5)},
                                {"strided", kd::arange(6).reshape({2, 3}).transpose(0, 1)}};
  for (std::size_t r = 0; r < recipes.size(); ++r) {
    items.push_back({"recipe/" + std::to_string(r), recipes[r]});
    items.push_back({"values/" + std::to_string(r), kd::distribute(recipes[r], MPI_COMM_WORLD)});
  }
  const hdf5::WriteReport report = hdf5::write(file.path, items, MPI_COMM_WORLD);
  const auto halos =
      kd::Partition::from_box(size, MPI_COMM_WORLD, {{rank_in() - 2, 3}, {12, 5}, {0}});
  for (std::size_t i = 3; i < items.size(); ++i) {
    const kd::Recipe& recipe = recipes[(i - 3) / 2];
    EXPECT_TRUE(same_bits(hdf5::read(file.path, items[i].name, halos).local(),
                          recipe.materialize(halos.box())))
        << items[i].name;
    EXPECT_EQ(report.digests[i], hdf5::digest(recipe.materialize()));
  }
  EXPECT_TRUE(same_bits(hdf5::read(file.path, "sparse").to_dense(), sparse.to_dense()));
  EXPECT_EQ(hdf5::read(file.path, "scalar").item<double>(), 2.5);
  EXPECT_TRUE(same_bits(hdf5::read(file.path, "/strided"), kd::tensor({{0, 3}, {1, 4}, {2, 5}})));
  EXPECT_EQ(kd::zeros_like(hdf5::describe(file.path, "strided"), {.device = "cpu"}).nbytes(), 48);
  EXPECT_ERROR(hdf5::read(file.path, "scalr"), "did you mean 'scalar'");
  EXPECT_ERROR(hdf5::write(file.path, items, MPI_COMM_WORLD), "already exists");
}

TEST(Hdf5, AnInteriorGoesIntoTheApplicationsOwnFile) {
  const Scratch scratch;
  const kd::Recipe field = kd::recipe::randn({21, 10}, {.generator = kd::Generator(1)});
  const kd::Partition blocks(field.sizes(), MPI_COMM_WORLD);
  const kd::Box& own = blocks.box();
  const kd::Box with_halo{
      {own.offset[0] - 1, own.offset[1] - 1}, {own.extent[0] + 2, own.extent[1] + 2}, {0, 1}};
  const kd::Tensor interior = field.materialize(with_halo).slice(0, 1, -1).slice(1, 1, -1);

  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  const hid_t file = H5Fcreate(scratch.path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, access);
  const hid_t group = H5Gcreate2(file, "step", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  EXPECT_EQ(hdf5::write(group, "u", kd::DistributedTensor(blocks, interior)),
            hdf5::write(group, "recipe", field));
  hdf5::write(group, "sevens", kd::recipe::full({50}, 7));
  EXPECT_ERROR(hdf5::write(group, "u", field), "already exists");
  const auto overlapping = kd::Partition::from_box({4}, MPI_COMM_WORLD, {{0}, {3}});
  EXPECT_ERROR(hdf5::write(group, "bad", kd::distribute(kd::recipe::ones({4}), overlapping)),
               "exactly once");
  EXPECT_GE(H5Gclose(group) | H5Pclose(access), 0);
  EXPECT_GE(H5Fclose(file), 0);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_TRUE(same_bits(hdf5::read(scratch.path, "step/u"), field.materialize()));
  EXPECT_EQ(hdf5::read(scratch.path, "step/sevens").sum().item<int>(), 350);
}

TEST(Hdf5, AJobStoppedAfterAnySlabResumesToTheSameValues) {
  const kd::Recipe recipe = kd::recipe::randn({60, 70, 9}, {.generator = kd::Generator(2)});
  Dice dice(5);
  for (const kd::Shape& grid : {kd::Shape{}, kd::Shape{1, world_size()}}) {
    const Scratch file;
    hdf5::WriteOptions options{.resume = true,
                               .slab_bytes = 1000,
                               .chunks = grid.empty() ? kd::Shape{} : kd::Shape{4, 5, 9},
                               .grid = grid};
    std::int64_t generated = 0;
    int runs = 0;
    for (bool stopped = true; stopped; ++runs) {
      options.should_stop = [left = dice.between(3, 12)]() mutable { return --left < 0; };
      const auto report = hdf5::write(file.path, {{"x", recipe}}, MPI_COMM_WORLD, options);
      EXPECT_EQ(report.resumed_bytes, generated);
      generated += report.generated_bytes;
      stopped = report.outcome == hdf5::WriteReport::Outcome::stopped;
      EXPECT_EQ(std::filesystem::exists(file.path), !stopped);
      options.slab_bytes = dice.between(16, 1 << 20);
    }
    EXPECT_GT(runs, 1);
    EXPECT_EQ(generated, recipe.nbytes());
    EXPECT_TRUE(same_bits(hdf5::read(file.path, "x"), recipe.materialize()));
  }
}

TEST(Digest, ChangesWithAnyFlippedBitAndWithPosition) {
  for (const kd::DType dtype : {kd::uint8, kd::int16, kd::float32, kd::complex128}) {
    const kd::Tensor x = kd::arange(1100, {.device = "cpu"}).to(dtype);
    const std::uint64_t original = hdf5::digest(x);
    auto* bytes = static_cast<unsigned char*>(x.data_ptr());
    for (std::int64_t bit = 0; bit < 8 * x.nbytes(); bit += 61) {
      bytes[bit / 8] ^= 1 << bit % 8;
      ASSERT_NE(hdf5::digest(x), original) << bit;
      bytes[bit / 8] ^= 1 << bit % 8;
    }
    EXPECT_NE(hdf5::digest(x.reshape({100, 11}).transpose(0, 1)), original);
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  int status = 0;
  {
    const kd::ScopeGuard guard(argc, argv);
    for (const kd::Device device : kd::available_devices()) {
      kd::set_default_device(device);
      status |= RUN_ALL_TESTS();
    }
  }
  MPI_Finalize();
  return status;
}
