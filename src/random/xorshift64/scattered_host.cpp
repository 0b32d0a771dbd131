// Makes elements of any numbers with vectors, each in a lane that it seeds for itself.

#include <algorithm>
#include <array>
#include <numeric>

#include "backend/simd.hpp"
#include "fill/convert.hpp"
#include "random/transforms/scalar.hpp"
#include "random/xorshift64/scattered.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "random/xorshift64/scattered_host.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

#include "random/transforms/target_transforms.inc"

using TurnWords = std::uint64_t[2][most_gathered];

/// The words of each number's turn. Lanes skip different numbers of steps, so all take every step,
/// and keep those that the bits of their number call for.
HWY_NOINLINE void scattered_words(Key key, const std::uint64_t* numbers, int count, int words,
                                  int values, TurnWords& turn) {
  const int first_turn_bit = 4 + values;
  const int tile_bits = first_turn_bit + 5 - words;
  for (int i = 0; i < count; i += lanes_in<U64>) {
    const U64 number = load(numbers + i);
    const U64 lane = (number >> tile_bits << 5) | (number & (tile_lanes - 1));
    store(turn[0] + i, unless_zero(lane_state(key, lane), instead_of_zero));
  }
  for (int bit = first_turn_bit, steps = words; bit < tile_bits; ++bit, steps *= 2) {
    for (int i = 0; i < count; i += lanes_in<U64>) {
      const U64 state = load(turn[0] + i);
      U64 later = state;
      for (int step = 0; step < steps; ++step) later = xorshift(later);
      const U64 skips = U64(0) - ((load(numbers + i) >> bit) & 1);
      store(turn[0] + i, state ^ ((state ^ later) & skips));
    }
  }
  for (int i = 0; i < count; i += lanes_in<U64>) {
    const U64 state = xorshift(load(turn[0] + i));
    store(turn[0] + i, word_of(state));
    if (words == 2) store(turn[1] + i, word_of(xorshift(state)));
  }
}

template <class Transform>
void scattered_values(const Transform transform, Key key, const std::uint64_t* numbers, int count,
                      typename Transform::Plain* out) {
  using Input = typename Transform::Input;
  const int padded = static_cast<int>(ceil_div(count, tile_lanes)) * tile_lanes;
  alignas(64) TurnWords words;
  scattered_words(key, numbers, padded, Transform::words, Transform::values, words);
  alignas(64) typename Transform::Plain seconds[most_gathered];
  for (int i = 0; i < padded; i += lanes_in<Input>) {
    Input input[2];
    if constexpr (std::is_same_v<Input, U32>) {
      load_halves(words[0] + i, input[0], input[1]);
    } else {
      for (int w = 0; w < Transform::words; ++w) input[w] = load(words[w] + i);
    }
    typename Transform::Value values[2];
    transform(input, values);
    store(out + i, values[0]);
    if constexpr (Transform::values == 2) store(seconds + i, values[1]);
  }
  if constexpr (Transform::values == 2) {
    for (int i = 0; i < padded; ++i) {
      const auto first = out[i];
      const auto second = seconds[i];
      out[i] = (numbers[i] & tile_lanes) == 0 ? first : second;
    }
  }
}

template <class Transform>
void scattered_in_dtype(const Transform& transform, const Distribution& distribution, Key key,
                        const std::uint64_t* numbers, int count, void* out) {
  using Plain = typename Transform::Plain;
  constexpr DType plain_dtype = std::is_integral_v<Plain> ? int64 : dtype_of<Plain>;
  alignas(64) Plain aside[most_gathered];
  Plain* values = distribution.dtype == plain_dtype ? static_cast<Plain*>(out) : aside;
  scattered_values(transform, key, numbers, count, values);
  if constexpr (!std::is_integral_v<Plain>) {
    for (int i = 0; distribution.needs_finishing() && i < count; ++i)
      values[i] = scalar::finished(distribution, key, numbers[i], values[i]);
  }
  if (values != out) convert_run(distribution.dtype, out, plain_dtype, values, count);
}

void draw_scattered(const Distribution& distribution, Key key, const std::uint64_t* numbers,
                    int count, void* out) {
  visit_transform(distribution, [&](const auto& transform) {
    scattered_in_dtype(transform, distribution, key, numbers, count, out);
  });
}

}  // namespace kindling::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail {

HWY_EXPORT(draw_scattered);

void draw_scattered(const Distribution& distribution, Key key, const std::uint64_t* numbers,
                    int count, void* out) {
  HWY_DYNAMIC_DISPATCH(draw_scattered)(distribution, key, numbers, count, out);
}

}  // namespace kindling::detail
#endif
