// Tensors: their making, views, storage and sparse layouts.

#include <dlfcn.h>

#include <cmath>
#include <fstream>
#include <list>

#include "support.hpp"

namespace {

template <class Options>
concept HasOut = requires(Options options) { options.out; };
static_assert(HasOut<kd::Options> && !HasOut<kd::LikeOptions> && !HasOut<kd::RandomLikeOptions>);

TEST(Tensor, SizesComeInEveryForm) {
  const kd::Shape want{2, 3};
  EXPECT_EQ(kd::zeros(2, 3U).sizes(), want);
  EXPECT_EQ(kd::zeros({std::size_t{2}, short{3}}, {}).sizes(), want);
  EXPECT_EQ(kd::zeros(std::list{2, 3}).sizes(), want);
  EXPECT_EQ(kd::ones(1, 1, 1, 1, 1, 1, 1, 2, {.dtype = kd::int8}).dim(), 8);
  EXPECT_EQ(kd::zeros({}).dim(), 0);
  EXPECT_EQ(kd::randint(5, {2}, {}).sizes(), kd::Shape{2});
  EXPECT_EQ(kd::arange(1, 4, {.dtype = kd::int8}).numel(), 3);
  EXPECT_EQ(kd::eye(2, {.dtype = kd::bool_}).numel(), 4);
  EXPECT_ERROR(kd::zeros(~0ULL), "2^63");
  EXPECT_ERROR(kd::zeros(kd::Shape::filled(33, 1)), "32 dimensions");
}

TEST(Tensor, IsMadeFromValuesAndReadByElement) {
  const kd::Tensor x = kd::tensor({{1, 2, 3}, {4, 5, 6}});
  EXPECT_EQ(x.dtype(), kd::int64);
  EXPECT_EQ(x.at<int>({-1, 1}), 5);
  x[0][2].fill_(9);
  EXPECT_TRUE(same_bits(x, kd::from_values(std::vector<std::int64_t>{1, 2, 9, 4, 5, 6}, {2, 3})));
  EXPECT_EQ(kd::tensor({1, 2.5}).dtype(), kd::float32);
  EXPECT_EQ(kd::tensor(true).dim(), 0);
  EXPECT_ERROR(kd::tensor({{1, 2}, {3}}), "rows");
  EXPECT_ERROR(x.at({2, 0}), "within size");
  EXPECT_ERROR(x.item(), "one element");
  EXPECT_ERROR(x.data<float>(), "int64");
}

TEST(Tensor, ViewsShareMemoryAndCopiesDoNot) {
  const kd::Tensor x = kd::arange(24).reshape({2, 3, -1});
  const kd::Tensor view = x.permute({2, 0, 1}).slice(0, 1, 4, 2).reshape({2, 6});
  const kd::Tensor copy = x.transpose(0, 2).reshape({24});
  x.mul_(10);
  EXPECT_EQ(values_of(view[1]), (std::vector<double>{30, 70, 110, 150, 190, 230}));
  EXPECT_EQ(values_of(copy.slice(0, 0, 4)), (std::vector<double>{0, 12, 4, 16}));
  EXPECT_TRUE(x.contiguous().is_same(x));
  EXPECT_EQ(x[0][0].expand({5, -1}).strides(), (kd::Shape{0, 1}));
  EXPECT_ERROR(x.permute({0, 0, 1}), "once");
  EXPECT_ERROR(x[0][0].expand({5, 4}).add_(1), "share memory");
}

static_assert(!std::is_assignable_v<kd::Tensor&, int>, "x = 5 could mean either");
static_assert(!std::is_assignable_v<kd::Scalar, int> &&
                  !std::is_assignable_v<kd::Device, const char*>,
              "assigning to x.at(i) or x.device() would do nothing");

TEST(Tensor, AssigningToAViewWritesThroughIt) {
  const kd::Tensor path = kd::zeros(4, 2);
  for (int t = 1; t < 4; ++t) path[t] = path[t - 1] + kd::tensor({1.0, 10.0});
  EXPECT_EQ(values_of(path), (std::vector<double>{0, 0, 1, 10, 2, 20, 3, 30}));
  path.slice(0, 0, 2) = kd::tensor({7, 8});
  path[0][1] = 5;
  path.slice(0, 2) = path.slice(0, 1, 3);
  EXPECT_EQ(values_of(path), (std::vector<double>{7, 5, 7, 8, 7, 8, 2, 20}));
  EXPECT_EQ(path.version(), 6U);
}

TEST(Tensor, AssigningToAHandleRebindsIt) {
  const kd::Tensor x = kd::zeros(2, 2);
  kd::Tensor row = x[0];
  row = kd::ones(3);
  std::vector<kd::Tensor> rows{x[1], row, x[0]};
  rows.erase(rows.begin());
  std::swap(rows[0], rows[1]);
  EXPECT_TRUE(rows[1].is_same(row));
  EXPECT_TRUE(same_bits(x, kd::zeros(2, 2)));
}

TEST(Tensor, SixteenBitFloatsRoundToNearestEven) {
  const auto check = [](auto half, std::uint16_t last_finite) {
    for (std::uint16_t bits = 0; bits < last_finite; ++bits) {
      half.bits = bits;
      const float below = half;
      half.bits = 0x8000 + bits;
      ASSERT_TRUE(half == -below && std::signbit(static_cast<float>(half))) << bits;
      half.bits = bits + 1;
      const float middle = below + (half - below) / 2;
      ASSERT_EQ(decltype(half)(below).bits, bits);
      ASSERT_EQ(decltype(half)(std::nextafter(middle, 0.0F)).bits, bits);
      ASSERT_EQ(decltype(half)(-middle).bits, 0x8000 + bits + bits % 2);
      ASSERT_EQ(decltype(half)(std::nextafter(middle, INFINITY)).bits, bits + 1);
    }
    EXPECT_TRUE(std::isnan(static_cast<float>(decltype(half)(NAN))));
  };
  check(kd::Float16(), 0x7bff);
  check(kd::BFloat16(), 0x7f7f);
  EXPECT_EQ(kd::Float16(1.0F).bits, 0x3c00);
  EXPECT_EQ(kd::Float16(65520.0F).bits, 0x7c00);
}

TEST(Tensor, DevicesAreNamedAndChecked) {
  const kd::Tensor meta = kd::ones(3).to("meta");
  EXPECT_TRUE(kd::randn_like(meta).device().is_meta());
  EXPECT_EQ((meta * 2).sum().sizes(), kd::Shape());
  EXPECT_ERROR(meta.to("cpu"), "no data");
  EXPECT_ERROR(kd::Device("tpu"), "this build has cpu");
  EXPECT_ERROR(kd::Device("cpu:1"), "cpu:0");
}

std::int64_t kibibytes_in(const char* file, const std::string& key) {
  std::ifstream text(file);
  std::int64_t value = -1;
  for (std::string word; text >> word;) {
    if (word == key) text >> value;
  }
  return value;
}

TEST(Tensor, PinnedMemoryIsLocked) {
  [[maybe_unused]] const std::int64_t before = kibibytes_in("/proc/self/status", "VmLck:");
  const kd::Tensor pinned = kd::ones(8192, {.device = "cpu", .pin_memory = true});
  EXPECT_TRUE(pinned.slice(0, 1).is_pinned());
  EXPECT_FALSE(pinned.clone().is_pinned());
  EXPECT_ERROR(kd::ones(2, {.device = "meta", .pin_memory = true}), "needs device cpu");
  const bool sanitized = dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace") != nullptr;
  if (kd::available_devices().size() == 1 && !sanitized) {  // which turns mlock into nothing
    EXPECT_EQ(kibibytes_in("/proc/self/status", "VmLck:") - before, 32);
  }
}

TEST(Tensor, ResizingOutKeepsItsViewsAndTheirValues) {
  const kd::Tensor base = kd::arange(4);
  const kd::Tensor out = base.slice(0, 2);
  kd::full({2, 50}, 8, {.out = out});
  EXPECT_EQ(values_of(base), (std::vector<double>{0, 1, 8, 8}));
  EXPECT_EQ(out.sum().item<int>(), 800);
}

TEST(Sparse, HugeZerosTakeOnlyTheirIndices) {
  EXPECT_EQ(kd::zeros(1'000'000, 1'000'000, {.layout = kd::sparse_coo}).nbytes(), 0);
  const kd::Tensor csr = kd::zeros(1'000'000, 1'000'000, {.layout = kd::sparse_csr});
  EXPECT_EQ(csr.nbytes(), 8'000'008);
  EXPECT_EQ(csr.to_sparse().nnz(), 0);
}

TEST(Sparse, ConvertsBetweenLayouts) {
  const kd::Tensor dense = kd::tensor({{0, 2, 0}, {3, 0, 4}});
  const kd::Tensor csr = dense.to_sparse_csr();
  EXPECT_EQ(values_of(csr.crow_indices()), (std::vector<double>{0, 1, 3}));
  EXPECT_EQ(values_of(csr.col_indices()), (std::vector<double>{1, 0, 2}));
  EXPECT_TRUE(same_bits(csr.to_sparse().indices(), kd::tensor({{0, 1, 1}, {1, 0, 2}})));
  EXPECT_TRUE(same_bits(csr.to_sparse().to_dense(), dense));
  EXPECT_TRUE(
      same_bits(dense.expand({2, 2, 3}).to_sparse_csr().to_dense(), dense.expand({2, 2, 3})));
  EXPECT_TRUE(same_bits(
      kd::sparse_coo_tensor(kd::tensor({{2, 0, 2}}), kd::tensor({1, 5, 3}), {3}).to_dense(),
      kd::tensor({5, 0, 4})));
  EXPECT_ERROR(kd::sparse_csr_tensor(csr.crow_indices(), csr.col_indices(), csr.values(), {2, 2}),
               "outside");
}

TEST(Recipe, PrintsOnlyItsCornersAndAsItsTensorDoes) {
  std::ostringstream small;
  std::ostringstream huge;
  const kd::Recipe recipe = kd::recipe::randn({40, 50});
  small << recipe;
  huge << kd::recipe::eye(1'000'000);
  EXPECT_EQ(small.str(), kd::to_string(recipe.materialize()));
  EXPECT_TRUE(huge.str().ends_with("[0., 0., 0.,  ..., 0., 0., 1.]])"));
  EXPECT_EQ(kd::recipe::zeros_like(recipe, {.dtype = kd::int8}).nbytes(), 2000);
  EXPECT_ERROR(kd::Recipe::from_json(R"({"factory": "randn"})"), "size");
}

}  // namespace
