// Writing, resuming, reading and digesting through the library.

#include <fstream>
#include <sstream>

#include "ranks.hpp"

namespace {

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
  EXPECT_ERROR(hdf5::write(file.path, items, MPI_COMM_WORLD),
               "already exists; use .force = true to");
}

TEST(Hdf5, AnyBoxOfCompressedChunksIsRead) {
  const Scratch file;
  const kd::Recipe recipe = kd::recipe::randint(9, {700, 1100}, {.generator = kd::Generator(3)});
  hdf5::write(file.path, {{"x", recipe}}, MPI_COMM_WORLD, {.compression = 1, .chunks = {300, 500}});
  const kd::Box box{{290 + 5 * rank_in(), 499}, {350, 601 - rank_in()}};
  const auto boxes = kd::Partition::from_box(recipe.sizes(), MPI_COMM_WORLD, box);
  EXPECT_TRUE(same_bits(hdf5::read(file.path, "x", boxes).local(), recipe.materialize(box)));
}

TEST(Hdf5, ASidecarListsWhatViewersCanShow) {
  const Scratch file;
  hdf5::write(file.path, {{"u", kd::ones({2, 3})}, {"z", kd::ones({2}, {.dtype = kd::complex64})}},
              MPI_COMM_WORLD);
  if (rank_in() != 0) return;
  const hdf5::XdmfReport report = hdf5::write_xdmf(file.path);
  std::ostringstream text;
  text << std::ifstream(report.path).rdbuf();
  std::remove(report.path.c_str());
  EXPECT_NE(text.str().find(":/u</DataItem>"), std::string::npos);
  ASSERT_EQ(report.left_out.size(), 1U);
  EXPECT_EQ(report.left_out[0].name, "z");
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
  EXPECT_GE(H5Gclose(group), 0);
  EXPECT_GE(H5Pclose(access), 0);
  EXPECT_GE(H5Fclose(file), 0);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_TRUE(same_bits(hdf5::read(scratch.path, "step/u"), field.materialize()));
  EXPECT_EQ(hdf5::read(scratch.path, "step/sevens").sum().item<int>(), 350);
}

TEST(Hdf5, AJobStoppedAfterAnySlabResumesToTheSameValues) {
  const kd::Recipe recipe = kd::recipe::randn({60, 70, 9}, {.generator = kd::Generator(2)});
  Dice dice(5);
  const kd::Shape blocks{1, world_size()};
  for (const auto& [grid, compression] : {std::pair(kd::Shape{}, 0), {blocks, 0}, {blocks, 1}}) {
    const Scratch file;
    hdf5::WriteOptions options{.resume = true,
                               .slab_bytes = 1000,
                               .chunks = grid.empty() ? kd::Shape{} : kd::Shape{4, 5, 9},
                               .grid = grid};
    options.compression = compression;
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

struct Interrupted {};

/// What a write throws on this rank.
std::string end_of_write(const std::string& path, const kd::Recipe& recipe,
                         const hdf5::WriteOptions& options) {
  try {
    return error_of([&] { hdf5::write(path, {{"x", recipe}}, MPI_COMM_WORLD, options); });
  } catch (const Interrupted&) {
    return "its own";
  }
}

TEST(Hdf5, ACallbackThatThrowsOnOneRankStopsAllAndLosesNothing) {
  const kd::Recipe recipe = kd::recipe::randn({90, 70}, {.generator = kd::Generator(2)});
  for (const bool collective : {false, true}) {
    for (const bool from_progress : {false, true}) {
      const Scratch file;
      hdf5::WriteOptions options{.resume = true, .collective = collective, .slab_bytes = 500};
      const auto interrupt = [](bool now) {
        if (now && is_last()) throw Interrupted();
        return false;
      };
      if (from_progress) {
        options.progress = [&](std::int64_t done, std::int64_t) { interrupt(done > 0); };
      } else {
        options.should_stop = [&, calls = 0]() mutable { return interrupt(++calls > 3); };
      }
      EXPECT_PRED_FORMAT2(testing::IsSubstring, is_last() ? "its own" : "is no std::exception",
                          end_of_write(file.path, recipe, options));
      EXPECT_FALSE(std::filesystem::exists(file.path));
      EXPECT_GT(
          hdf5::write(file.path, {{"x", recipe}}, MPI_COMM_WORLD, {.resume = true}).resumed_bytes,
          0);
      EXPECT_TRUE(same_bits(hdf5::read(file.path, "x"), recipe.materialize()));
    }
  }
  const hdf5::WriteOptions options{
      .should_stop = [] { return is_last() ? throw kd::Error("no more") : false; }};
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "no more",
                      end_of_write(Scratch().path, recipe, options));
}

TEST(Hdf5, SeveralFilesReadAsOneAndAMissingPartIsAnError) {
  const Scratch file("several_test");
  const kd::Recipe recipe = kd::recipe::randn({5, 90, 70}, {.generator = kd::Generator(2)});
  const auto report = hdf5::write(file.path, {{"x", recipe}}, MPI_COMM_WORLD, {.files = 4});
  EXPECT_EQ(report.digests.at(0), hdf5::digest(recipe.materialize()));
  const kd::Partition partition({5, 90, 70}, MPI_COMM_WORLD);
  EXPECT_TRUE(same_bits(hdf5::read(file.path, "x", partition).local(),
                        recipe.materialize(partition.box())));
  EXPECT_ERROR(hdf5::write(file.path, {{"x", kd::ones(3)}}, MPI_COMM_WORLD, {.files = 4}),
               "only recipes");
  for (const auto& each : std::filesystem::directory_iterator(".")) {
    const std::string stem = each.path().stem().stem().stem();
    if (rank_in() == 0 && stem + ".h5" == file.path && each.path().filename() != file.path)
      std::filesystem::remove(each);
  }
  EXPECT_ERROR(hdf5::read(file.path, "x", partition), "cannot read a part of 'x'");
}

TEST(Hdf5, RanksThatSeeDifferentFilesUnderOneNameReadNeither) {
  if (world_size() == 1) GTEST_SKIP() << "it takes two ranks";
  const Scratch one;
  const Scratch other("other_test");
  hdf5::write(one.path, {{"x", kd::recipe::rand({90, 70})}}, MPI_COMM_WORLD);
  hdf5::write(other.path, {{"x", kd::recipe::rand({90, 70})}}, MPI_COMM_WORLD);
  const kd::Partition partition({90, 70}, MPI_COMM_WORLD);
  EXPECT_ERROR(hdf5::read(is_last() ? other.path : one.path, "x", partition), "different files");
}

TEST(Hdf5, AdviceIsInTheTermsOfTheLibrary) {
  const Scratch file;
  const kd::Recipe recipe = kd::recipe::randn({90, 70}, {.generator = kd::Generator(2)});
  hdf5::write(file.path, {{"x", recipe}}, MPI_COMM_WORLD,
              {.slab_bytes = 500, .should_stop = [calls = 0]() mutable { return ++calls > 3; }});
  EXPECT_ERROR(hdf5::write(file.path, {{"x", recipe}}, MPI_COMM_WORLD),
               "use .resume = true to continue it or .force = true to start again");
  EXPECT_ERROR(hdf5::write(file.path, {{"y", recipe}}, MPI_COMM_WORLD, {.resume = true}),
               "or use .force = true");
  EXPECT_ERROR(hdf5::write(file.path, {{"x", recipe}}, MPI_COMM_WORLD, {.slab_bytes = 1}),
               "slab_bytes: expected 16");
  hdf5::write(file.path, {{"x", recipe}}, MPI_COMM_WORLD, {.force = true});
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

TEST(Hdf5, APlainTensorThatDiffersBetweenRanksIsRefusedOnAll) {
  if (world_size() == 1) GTEST_SKIP();
  const Scratch file;
  const kd::Tensor own = kd::ones({50, 70});
  if (is_last()) own[49][69] = 2;
  for (const kd::Tensor& tensor : {own, own[49][69], own.to_sparse()})
    EXPECT_ERROR(hdf5::write(file.path, {{"x", tensor}}, MPI_COMM_WORLD), "as a DistributedTensor");
  EXPECT_FALSE(std::filesystem::exists(file.path) ||
               std::filesystem::exists(file.path + ".partial"));
}

TEST(Hdf5, ANameOfAnotherFormatIsRefused) {
  EXPECT_ERROR(hdf5::write("x.safetensors", {{"x", kd::ones({2})}}, MPI_COMM_WORLD), "name it .h5");
}

}  // namespace
