// The arithmetic and the cutting that GPU kernels rest on, which every build can check.

#include "loops/loop_nest.hpp"
#include "random/pair_lanes.hpp"
#include "support.hpp"

namespace {

TEST(Divisor, AgreesWithDivision) {
  Dice dice(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    const std::int64_t near_a_power =
        (std::int64_t{1} << dice.between(1, 62)) + dice.between(-1, 1);
    const std::int64_t divisor = trial % 2 == 0 ? near_a_power : dice.between(1, near_a_power);
    const std::int64_t multiple = dice.between(1, INT64_MAX / divisor) * divisor;
    for (const std::int64_t number :
         {std::int64_t{0}, divisor - 1, divisor, multiple - 1, multiple, INT64_MAX})
      ASSERT_EQ(kd::detail::Divisor(divisor).quotient(number), number / divisor)
          << number << " / " << divisor;
  }
}

TEST(Indexer, AgreesWithDivision) {
  Dice dice(2);
  for (int trial = 0; trial < 2'000; ++trial) {
    kd::Shape sizes;
    kd::Shape strides[2];
    for (std::int64_t d = dice.between(0, 5); d > 0; --d) {
      sizes.push_back(dice.between(1, 4'000));
      for (kd::Shape& each : strides) each.push_back(dice.between(0, std::int64_t{1} << 40));
    }
    const kd::detail::LoopNest<2> nest(sizes, {&strides[0], &strides[1]});
    const kd::detail::Indexer<2> indexer(nest);
    ASSERT_EQ(indexer.count(), nest.count());
    const std::int64_t position = dice.between(0, nest.count() - 1);
    for (int a = 0; a < 2; ++a) {
      std::int64_t offset = 0;
      std::int64_t rest = position;
      for (int d = nest.rank - 1; d >= 0; rest /= nest.axes[d--].size)
        offset += rest % nest.axes[d].size * nest.axes[d].stride[a];
      ASSERT_EQ(indexer.offsets(position).of[a], offset);
    }
  }
}

TEST(PairLanes, GiveTheValuesOfSingleLanes) {
  namespace detail = kd::detail;
  for (std::uint64_t index = 0; index < 1000; ++index) {
    const std::uint64_t words[] = {detail::scalar::mix(index), ~std::uint64_t{0} << index % 64};
    detail::paired::U32 halves[2];
    detail::scalar::load_halves(words, halves[0].first, halves[1].first);
    detail::scalar::load_halves(words + 1, halves[0].second, halves[1].second);
    detail::paired::F32 both[2];
    detail::paired::Normal32{{}, {2, 1, 0, 0}}(halves, both);
    float single[2][2];
    for (int i = 0; i < 2; ++i)
      detail::scalar::take_turn(detail::scalar::Normal32{{}, {2, 1, 0, 0}}, words + i, single[i]);
    for (int v = 0; v < 2; ++v) {
      ASSERT_EQ(both[v].first, single[0][v]);
      ASSERT_EQ(both[v].second, single[1][v]);
    }
  }
}

TEST(DenseFill, StopsAtBothEndsWhateverTheAlignment) {
  Dice dice(3);
  for (const kd::DType dtype : {kd::uint8, kd::int16, kd::float32, kd::int64, kd::complex128}) {
    for (int trial = 0; trial < 12; ++trial) {
      const std::int64_t begin = dice.between(0, 200);
      const std::int64_t end = begin + dice.between(0, trial % 2 == 0 ? 40 : 6'000);
      const auto filled = [&](kd::Device device) {
        const kd::Tensor tensor = kd::ones(6'300, {.dtype = dtype, .device = "cpu"}).to(device);
        tensor.slice(0, begin, end).fill_(77);
        return tensor;
      };
      std::vector<double> want(6'300, 1);
      std::fill(want.begin() + begin, want.begin() + end, 77);
      ASSERT_EQ(values_of(filled(kd::get_default_device())), want);
      ASSERT_TRUE(same_bits(filled(kd::get_default_device()), filled("cpu")));
    }
  }
}

}  // namespace
