// Rows that ranks hold in any order, written and read by id.

#include "ranks.hpp"

namespace {

/// This rank's part of a shuffle of the ids. Shares are uneven, and some may be empty.
kd::Tensor dealt_ids(std::int64_t count, std::uint64_t seed) {
  Dice dice(seed);
  std::vector<std::int64_t> cuts{0, count};
  while (std::ssize(cuts) <= world_size()) cuts.push_back(dice.between(0, 3) * count / 3);
  std::ranges::sort(cuts);
  return kd::randperm(count, {.generator = kd::Generator(seed)})
      .slice(0, cuts[rank_in()], cuts[rank_in() + 1]);
}

kd::Tensor rows_at(const kd::Tensor& whole, const kd::Tensor& ids, Dice& dice) {
  kd::Shape sizes = whole.sizes();
  sizes[0] = ids.numel();
  const kd::Tensor rows = scrambled(dice, sizes, whole.dtype());
  std::int64_t p = 0;
  for (const std::int64_t id : values_of<std::int64_t>(ids)) rows[p++] = whole[id];
  return rows;
}

TEST(Rows, AnyDealGivesOneDatasetAndComesBackOnAnother) {
  Dice dice(rank_in());
  std::uint64_t seed = 0;
  for (const kd::Shape& size : std::vector<kd::Shape>{{90, 3}, {5}, {31, 2, 3}, {0, 3}, {4, 0}}) {
    for (const kd::DType dtype : {kd::float64, kd::bfloat16, kd::complex64}) {
      const Scratch file;
      const kd::Tensor whole = kd::randn(size, {.generator = kd::Generator(1), .dtype = dtype});
      ++seed;
      const kd::Tensor ids = dealt_ids(size[0], seed).to(seed % 2 == 0 ? kd::int64 : kd::uint8);
      const kd::Rows rows(ids, rows_at(whole, ids, dice), size[0], MPI_COMM_WORLD);
      EXPECT_EQ(rows.local().size(0), ids.numel());
      EXPECT_EQ(hdf5::write(file.path, "x", rows, {.sync = false}).digests[0], hdf5::digest(whole));
      EXPECT_TRUE(same_bits(hdf5::read(file.path, "x"), whole));
      const kd::Tensor others = dealt_ids(size[0], seed + 100);
      EXPECT_TRUE(same_bits(hdf5::read_rows(file.path, "x", others, MPI_COMM_WORLD),
                            rows_at(whole, others, dice)));
    }
  }
}

TEST(Rows, AMissingRepeatedOrStrayIdIsNamedOnEveryRank) {
  const auto error_with = [](std::vector<std::int64_t> extra, std::int64_t count) {
    std::vector<std::int64_t> ids{rank_in()};
    if (is_last()) ids.insert(ids.end(), extra.begin(), extra.end());
    return error_of([&] {
      kd::Rows(kd::from_values(ids, {ids.size()}), kd::zeros({ids.size(), 3}), count,
               MPI_COMM_WORLD);
    });
  };
  const int n = world_size();
  const auto has = [](const std::string& part, const std::string& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, part, error);
  };
  has("no error", error_with({n}, n + 1));
  has("no rank gives the id " + std::to_string(n), error_with({n + 1}, n + 2));
  has("no rank gives the id " + std::to_string(n), error_with({}, std::int64_t{1} << 50));
  has("the id 0 is given more than once", error_with({0}, n + 1));
  has("the id 0 is given more than once", error_with(std::vector<std::int64_t>(99, 0), n));
  has("got -1 at 1", error_with({-1}, n + 1));
  has("got " + std::to_string(n), error_with({n}, n));
}

TEST(Rows, ArgumentsThatDoNotFitOnOneRankFailOnAll) {
  const kd::Tensor ids = kd::full({1}, rank_in());
  const auto make = [&](const kd::Tensor& given_ids, const kd::Tensor& values) {
    kd::Rows(is_last() ? given_ids : ids, is_last() ? values : kd::zeros(1, 3), world_size(),
             MPI_COMM_WORLD);
  };
  EXPECT_ERROR(make(ids, kd::zeros(2, 3)), "a row for each of 1 ids");
  EXPECT_ERROR(make(ids.to(kd::float32), kd::zeros(1, 3)), "integers");
  EXPECT_ERROR(make(ids, kd::zeros({})), "scalar");
  EXPECT_ERROR(make({}, kd::zeros(1, 3)), "undefined");
  if (world_size() > 1) {
    EXPECT_ERROR(make(ids, kd::zeros(1, 2)), "ranks disagree");
  }
}

TEST(Rows, AnyIdsAreReadEvenIfAllRanksWantTheSameLongRows) {
  const Scratch file;
  const kd::Recipe recipe =
      kd::recipe::randint(200, {40, 1 << 20}, {.generator = kd::Generator(1), .dtype = kd::uint8});
  hdf5::write(file.path, {{"x", recipe}}, MPI_COMM_WORLD, {.sync = false});
  // On three ranks or more, the first has too little room to serve them in one round.
  const std::vector<int> ids{0, 1, 0, 2, 39 - rank_in(), 1, 0, 0};
  const kd::Tensor rows =
      hdf5::read_rows(file.path, "x", kd::from_values(ids, {8}), MPI_COMM_WORLD, {.device = "cpu"});
  for (int p = 0; p < 8; ++p) {
    EXPECT_TRUE(same_bits(rows.slice(0, p, p + 1),
                          recipe.materialize({{ids[p], 0}, {1, 1 << 20}}, {.device = "cpu"})));
  }
  EXPECT_EQ(hdf5::read_rows(file.path, "x", kd::tensor({3}), MPI_COMM_NULL).size(0), 1);
  EXPECT_ERROR(hdf5::read_rows(file.path, "x", kd::full({1}, is_last() ? 40 : 0), MPI_COMM_WORLD),
               "read_rows: expected ids in [0, 40), got 40");
  EXPECT_ERROR(hdf5::read_rows(file.path, is_last() ? "y" : "x", kd::tensor({0}), MPI_COMM_WORLD),
               "unknown dataset");
}

}  // namespace
