// The operations that check a result, where PyTorch's recorded cases do not reach.

#include <algorithm>

#include "support.hpp"

namespace {

TEST(Checks, IntegersCompareWithAllTheirBits) {
  const std::vector<std::uint64_t> values{1ULL << 63, 3, ~0ULL, (1ULL << 63) - 1};
  const kd::Tensor x = kd::from_values(values, {4});
  EXPECT_EQ(values_of(x > x[3]), (std::vector<double>{1, 0, 1, 0}));
  EXPECT_EQ(x.max().item<std::uint64_t>(), ~0ULL);
  EXPECT_EQ(x.min().item<std::uint64_t>(), 3U);
  EXPECT_EQ(values_of<std::uint64_t>(x.clamp(4, 1ULL << 63)),
            (std::vector<std::uint64_t>{1ULL << 63, 4, 1ULL << 63, values[3]}));
  EXPECT_FALSE(kd::equal(kd::tensor(INT64_MAX), kd::tensor(INT64_MAX - 1)));
  EXPECT_FALSE((kd::full({}, 44, {.dtype = kd::uint8}) == 300).item<bool>());
  EXPECT_TRUE((kd::full({1}, 3, {.dtype = kd::uint8}) > kd::tensor(-4)).item<bool>());
}

TEST(Checks, ComplexNumbersHaveASizeAndASpreadButNoOrder) {
  const std::vector<std::complex<double>> values{{3e200, 4e200}, {0, -2}};
  const kd::Tensor z = kd::from_values(values, {2});
  EXPECT_DOUBLE_EQ(z.abs().at<double>({0}), 5e200);
  EXPECT_DOUBLE_EQ(kd::stack({z[1], -z[1]}).var().item<double>(), 8);
  EXPECT_EQ(values_of(z == std::complex(0.0, -2.0)), (std::vector<double>{0, 1}));
  EXPECT_ERROR(z < 1, "complex128");
  EXPECT_ERROR(z.max(), "complex128");
}

TEST(Checks, LargeTensorsOfAnyStridesAgreeWithAPlainLoop) {
  Dice dice(5);
  for (int round = 0; round < 4; ++round) {
    const kd::Shape sizes{dice.between(30, 70), dice.between(1, 9), dice.between(200, 500)};
    const kd::Tensor x = scrambled(dice, sizes, kd::float64).normal_(1e9, 2);
    const std::vector<double> values = values_of(x);
    EXPECT_EQ(x.min().item<double>(), std::ranges::min(values));
    EXPECT_EQ(x.max({.dim = {0, 2}}).max().item<double>(), std::ranges::max(values));
    EXPECT_EQ((x > 1e9).sum().item<std::int64_t>(),
              std::ranges::count_if(values, [](double value) { return value > 1e9; }));
    double sum = 0;
    double squares = 0;
    for (const double value : values) {
      sum += value - 1e9;
      squares += (value - 1e9) * (value - 1e9);
    }
    const auto count = static_cast<double>(values.size());
    EXPECT_NEAR(x.var().item<double>(), (squares - sum * sum / count) / (count - 1), 1e-9);
    EXPECT_TRUE(same_bits(x.triu(3) + x.tril(2), x));
    EXPECT_TRUE(same_bits(kd::cat({x.slice(2, 0, 77), x.slice(2, 77)}, -1), x));
    EXPECT_TRUE(
        same_bits(x.index_select(2, kd::arange(1, sizes[2], 3)), x.slice(2, 1, sizes[2], 3)));
  }
}

TEST(Checks, CatKeepsChannelsLastThatAllItsPartsHave) {
  const kd::Tensor last = kd::ones({2, 3, 4, 5}, {.memory_format = kd::channels_last});
  EXPECT_TRUE(kd::cat({last, last}, 1).is_contiguous(kd::channels_last));
  EXPECT_TRUE(kd::cat({last, last.contiguous()}, 1).is_contiguous());
}

TEST(Checks, MetaTensorsHaveOnlyASize) {
  const kd::Tensor x = kd::empty({1'000'000, 1'000'000}, {.device = "meta"});
  EXPECT_EQ(kd::where(x > 0, x.triu(), x.clamp(0)).std({.dim = {0}}).sizes(), kd::Shape{1'000'000});
  EXPECT_TRUE(kd::stack({x, x}).max().device().is_meta());
  EXPECT_ERROR(kd::equal(x, x), "meta");
}

TEST(Checks, RefusalsNameTheirCause) {
  const kd::Tensor x = kd::ones(2, 3);
  EXPECT_ERROR(x.index_select(1, kd::tensor({0, 3})), "index_select");
  EXPECT_ERROR(x.transpose(0, 1).view({6}), "reshape");
  EXPECT_ERROR(kd::cat({}), "at least one");
  EXPECT_ERROR(kd::where(x, 1, 0), "bool");
  EXPECT_ERROR(x.to(kd::uint8).clamp(-1), "uint8");
  EXPECT_ERROR(x.to_sparse().abs(), "sparse");
  EXPECT_ERROR(x.to(kd::int32) /= 2, "int32");
}

}  // namespace
