// The host's fast paths against plain loops, at any strides, alignment and SIMD target.

#include <cmath>

#include "backend/simd.hpp"
#include "core/system.hpp"
#include "float_distance.hpp"
#include "loops/vectors.hpp"
#include "random/xorshift64/kernels.hpp"
#include "support.hpp"

namespace {

using kd::detail::Stores;

class VectorPaths : public testing::TestWithParam<std::string> {
  void SetUp() override {
    if (!kd::get_default_device().is_cpu()) GTEST_SKIP() << "these are the host's";
    select_kernels(GetParam());
  }
  void TearDown() override { select_kernels(all_kernels().front()); }
};
INSTANTIATE_TEST_SUITE_P(, VectorPaths, testing::ValuesIn(all_kernels()),
                         [](const auto& target) { return target.param; });

constexpr kd::DType every_dtype[] = {kd::bool_,   kd::uint8,     kd::uint16,    kd::uint32,
                                     kd::uint64,  kd::int8,      kd::int16,     kd::int32,
                                     kd::int64,   kd::float16,   kd::bfloat16,  kd::float32,
                                     kd::float64, kd::complex64, kd::complex128};

/// Arbitrary bits, and then ordinary values.
kd::Tensor awkward_values(kd::DType dtype) {
  kd::Tensor values =
      (kd::randn(2200, {.generator = kd::Generator(1), .dtype = kd::float64}) * 300).to(dtype);
  std::mt19937 bits(2);
  if (dtype != kd::bool_)
    std::generate_n(static_cast<std::uint8_t*>(values.data_ptr()), values.nbytes() / 3,
                    std::ref(bits));
  return values;
}

TEST_P(VectorPaths, EveryConversionIsThatOfOneElement) {
  for (const kd::DType from : every_dtype) {
    const kd::Tensor values = awkward_values(from);
    for (const kd::DType to : every_dtype) {
      if (to == from) continue;
      const kd::Tensor want = kd::empty(values.sizes(), {.dtype = to});
      kd::detail::visit_dtype(from, [&, out = want.data_ptr()](auto element) {
        const auto* each = static_cast<const decltype(element)*>(values.data_ptr());
        for (std::int64_t i = 0; i < 2200; ++i) kd::detail::store_as(to, out, i, each[i]);
      });
      EXPECT_TRUE(same_bits(values.to(to), want)) << from << " to " << to;
    }
  }
}

/// Element by element, in row-major order.
std::vector<double> plainly(const kd::Tensor& x) {
  std::vector<double> values(x.numel());
  kd::Shape index = kd::Shape::filled(x.dim(), 0);
  for (double& value : values) {
    value = x.at<double>(index);
    for (std::int64_t d = x.dim() - 1; d >= 0 && ++index[d] == x.size(d); --d) index[d] = 0;
  }
  return values;
}

const std::vector<kd::Shape> awkward_sizes = {{4500}, {70, 67}, {3, 1500}, {1500, 2}, {9, 17, 33}};

TEST_P(VectorPaths, PointwiseOperationsTakeAnyStridesAndBroadcasts) {
  Dice dice(3);
  for (const kd::Shape& sizes : awkward_sizes) {
    for (const kd::DType dtype : {kd::int8, kd::bfloat16, kd::float32, kd::float64}) {
      const auto some = [&](const kd::Shape& shape, kd::DType type) {
        return scrambled(dice, shape, type).copy_(kd::randint(-60, 60, shape));
      };
      kd::Shape smaller = sizes;
      if (dice.between(0, 1) == 0) smaller[dice.between(0, std::ssize(sizes) - 1)] = 1;
      const kd::Tensor a = some(sizes, dtype);
      const kd::Tensor b = some(smaller, dice.between(0, 1) == 0 ? dtype : kd::int8);
      std::vector<double> want = plainly(a);
      std::ranges::transform(want, plainly(b.expand(sizes)), want.begin(), std::minus());
      EXPECT_EQ(plainly(a - b), want) << a.strides() << b.strides();
      EXPECT_EQ(values_of(a -= b), want) << a.strides() << b.strides();
    }
  }
}

TEST_P(VectorPaths, SmallIntegersWrapAsWideOnesDo) {
  for (const kd::DType dtype : {kd::uint8, kd::int8, kd::uint16, kd::int16, kd::int32}) {
    const kd::Tensor x = awkward_values(dtype);
    const kd::Tensor wide = x.to(kd::int64);
    EXPECT_TRUE(same_bits(-(x * x) + 70001 - x, (-(wide * wide) + 70001 - wide).to(dtype)));
  }
}

TEST_P(VectorPaths, AnUpdateSeesItsOperandAsItWasBefore) {
  const kd::Tensor x = kd::arange(9000.0);
  x.slice(0, 1, 9000) += x.slice(0, 0, 8999);
  EXPECT_TRUE(same_bits(x.slice(0, 1, 9000), kd::arange(1.0, 17999.0, 2.0)));
  const kd::Tensor square = kd::arange(10000.0).reshape({100, 100});
  const kd::Tensor want = square - square.transpose(0, 1);
  EXPECT_TRUE(same_bits(square -= square.transpose(0, 1), want));
}

TEST_P(VectorPaths, BernoulliMarksTheUniformsBelowEachChance) {
  const kd::Tensor uniforms =
      kd::rand({70, 130}, {.generator = kd::Generator(5), .dtype = kd::float64});
  for (const kd::DType dtype : {kd::bfloat16, kd::float32, kd::float64}) {
    const kd::Tensor p =
        kd::rand({130, 70}, {.generator = kd::Generator(4), .dtype = dtype}).transpose(0, 1);
    kd::Tensor expected = kd::zeros({70, 130}, {.dtype = dtype});
    for (int i = 0; i < 70 * 130; ++i)
      expected[i / 130][i % 130] =
          uniforms.at<double>({i / 130, i % 130}) < p.at<double>({i / 130, i % 130});
    EXPECT_TRUE(same_bits(kd::bernoulli(p, {kd::Generator(5)}), expected));
    const kd::Tensor dense = p.contiguous();
    EXPECT_TRUE(same_bits(kd::bernoulli(dense, {kd::Generator(5), dense}), expected));
    dense[69][129] = NAN;
    EXPECT_ERROR(kd::bernoulli(dense), "[0, 1]");
  }
}

/// In blocks of 256, then the blocks' sums in the same way.
double sum_in_blocks(std::vector<double> terms) {
  while (terms.size() > 1) {
    std::vector<double> sums((terms.size() + 255) / 256);
    for (std::size_t i = 0; i < terms.size(); ++i) sums[i / 256] += terms[i];
    terms = std::move(sums);
  }
  return terms[0];
}

TEST(Sums, TheirOrderFollowsFromTheSizesAlone) {
  for (const kd::Shape& sizes : std::vector<kd::Shape>{{1, 70'001}, {19, 4500}, {2100, 37}}) {
    // These lie so far apart that the totals round, and any other order shows.
    const kd::Tensor x = kd::randn(sizes, {.dtype = kd::float64}) * (kd::randn(sizes) * 9).exp();
    EXPECT_EQ(x.sum().item<double>(), sum_in_blocks(values_of<double>(x))) << sizes;
    for (const int dim : {0, 1}) {
      const std::vector<double> sums = values_of<double>(x.sum({.dim = {dim}}));
      for (std::int64_t i = 0; i < std::ssize(sums); i += 17)
        ASSERT_EQ(sums[i], sum_in_blocks(values_of<double>(x.select(1 - dim, i)))) << sizes << dim;
    }
  }
}

TEST_P(VectorPaths, ElementaryFunctionsAreWithinFourUnitsAndKeepTheSpecialValues) {
  const auto expect_each = [](const kd::Tensor& x, const kd::Tensor& result,
                              double (*exact)(double)) {
    const std::vector<float> got = values_of<float>(result);
    for (std::size_t i = 0; const float given : values_of<float>(x))
      ASSERT_LE(units_apart(got[i++], static_cast<float>(exact(given))), 4) << given;
  };
  const kd::Tensor special =
      kd::tensor({0.0F, -0.0F, 1.0F, -1.0F, INFINITY, -INFINITY, NAN, 1e-42F, -103.5F, 88.7F});
  for (const kd::Tensor& x : {special, awkward_values(kd::float32), kd::randn(100'000)}) {
    expect_each(x, x.exp(), [](double v) { return std::exp(v); });
    expect_each(x, x.log(), [](double v) { return std::log(v); });
    expect_each(x, x.tanh(), [](double v) { return std::tanh(v); });
    expect_each(x, x.pow(3), [](double v) { return std::pow(v, 3.0); });
    expect_each(x, x.pow(-1.75), [](double v) { return std::pow(v, -1.75); });
  }
}

TEST_P(VectorPaths, BytesAreStreamedToExactlyTheirPlace) {
  const kd::detail::RawElement value{{0x0807060504030201, 0x100f0e0d0c0b0a09}};
  for (const Stores stores : {Stores::cached, Stores::streamed}) {
    for (const int width : {1, 2, 4, 8, 16}) {
      for (const int offset : {0, 8, 56, 64}) {
        for (const int count : {0, 1, 7, 64, 131}) {
          std::vector<char> want(4096);
          for (int i = 0; i < count; ++i) std::memcpy(&want[offset + i * width], &value, width);
          alignas(64) char got[2][4096] = {};
          kd::detail::repeat_element(got[0] + offset, value, width, count, stores);
          kd::detail::copy_bytes(got[1] + offset, &want[offset], count * width, stores);
          ASSERT_TRUE(std::ranges::equal(got[0], want) && std::ranges::equal(got[1], want));
        }
      }
    }
  }
}

TEST_P(VectorPaths, StreamedDrawsAreTheCachedOnesAtAnyAlignment) {
  using Kind = kd::detail::Distribution::Kind;
  for (const kd::detail::Distribution& distribution : std::vector<kd::detail::Distribution>{
           {},
           {.dtype = kd::float64},
           {.dtype = kd::float16},
           {.kind = Kind::uniform, .highest = 1},
           {.kind = Kind::integer, .dtype = kd::int64, .range = 99}}) {
    for (const int first : {0, 5, 1008}) {
      for (const int offset : {0, 5}) {
        const kd::Tensor both = kd::zeros({2, 4096}, {.dtype = distribution.dtype});
        for (const int i : {0, 1}) {
          kd::detail::draw_run(distribution, {1, 2}, first, 3500,
                               both[i].slice(0, offset).data_ptr(),
                               i == 0 ? Stores::cached : Stores::streamed);
        }
        EXPECT_TRUE(same_bits(both[0], both[1]));
      }
    }
  }
}

TEST_P(VectorPaths, FewColumnsAndManyChannelsAreTransposed) {
  for (const std::int64_t few : {2, 3, 5}) {
    for (const kd::Shape& sizes : {kd::Shape{5000, few}, kd::Shape{few, 5000}}) {
      const kd::Recipe recipe = kd::recipe::randn(sizes);
      const kd::Tensor out = kd::empty({sizes[1], sizes[0]}).transpose(0, 1);
      recipe.materialize_into(out, {.extent = out.sizes()});
      EXPECT_EQ(plainly(out), values_of(recipe.materialize()));
    }
  }
  for (const std::int64_t channels : {1280, 5000}) {
    const kd::Recipe recipe = kd::recipe::rand(
        {1, channels, 5, 7},
        {.generator = kd::Generator(1, kd::Engine::mt19937), .memory_format = kd::channels_last});
    const kd::Tensor out = kd::empty(recipe.sizes());
    recipe.materialize_into(out, {.extent = out.sizes()});
    EXPECT_TRUE(same_bits(out, recipe.materialize()));
  }
}

TEST(LargerThanCache, ResultsAreThoseOfTheirParts) {
  if (!kd::get_default_device().is_cpu()) GTEST_SKIP() << "only the host streams";
  const std::int64_t count = kd::detail::last_cache_bytes() / 4 + 12'345;
  const kd::Tensor out = kd::ones(count + 2).slice(0, 1, count + 1);
  const auto expect_ends = [&](const auto& part) {
    for (const std::int64_t first : {std::int64_t{0}, count / 2 - 3000, count - 6000})
      EXPECT_TRUE(same_bits(out.slice(0, first, first + 6000), part(first)));
  };
  const kd::Recipe steps = kd::recipe::linspace(-1, 7, count);
  const auto part_of_steps = [&](std::int64_t first) {
    return steps.materialize({{first}, {6000}});
  };
  steps.materialize_into(out, {.extent = out.sizes()});
  expect_ends(part_of_steps);
  (void)out.clone();
  const kd::Tensor doubled = out * 2;
  out.copy_(doubled);
  expect_ends([&](std::int64_t first) { return part_of_steps(first) * 2; });
  EXPECT_EQ(out.data<float>()[-1] + out.data<float>()[count], 2);
}

}  // namespace
