// Makes the blocks of many threads at once, with vectors, and then their values.

#include <algorithm>
#include <array>
#include <numeric>

#include "backend/simd.hpp"
#include "loops/convert.hpp"
#include "random/finish.hpp"
#include "random/philox/kernels.hpp"
#include "random/transforms.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "random/philox/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

#include "random/target_transforms.inc"
#define KINDLING_LANE_FUNCTION HWY_INLINE
#include "random/philox/methods.inc"
#undef KINDLING_LANE_FUNCTION

/// This many blocks stay in L1, together with their values.
constexpr int blocks_at_once = most_gathered;

struct Blocks {
  alignas(64) std::uint64_t words[2][blocks_at_once];

  HWY_INLINE void make(std::uint64_t seed, const U64& block, const U64& thread, int at) {
    U64 made[2];
    philox_block(seed, block, thread, made);
    store(words[0] + at, made[0]);
    store(words[1] + at, made[1]);
  }
};

HWY_INLINE int padded(int count) { return (count + tile_lanes - 1) / tile_lanes * tile_lanes; }

HWY_NOINLINE void blocks_of_threads(std::uint64_t seed, std::uint64_t block,
                                    std::uint64_t first_thread, int count, Blocks& blocks) {
  for (int i = 0; i < padded(count); i += lanes_in<U64>)
    blocks.make(seed, block, counting_from(first_thread + i), i);
}

HWY_NOINLINE void blocks_of_places(std::uint64_t seed, int count, Blocks& blocks) {
  for (int i = 0; i < padded(count); i += lanes_in<U64>)
    blocks.make(seed, load(blocks.words[0] + i), load(blocks.words[1] + i), i);
}

/// The values that come from one word of each block, or from both.
template <class Method>
struct TurnValues {
  alignas(64) typename Method::Plain values[Method::values][blocks_at_once];

  HWY_NOINLINE void make(const Method method, const Blocks& blocks, int turn, int count) {
    using Input = typename Method::Input;
    for (int i = 0; i < padded(count); i += lanes_in<Input>) {
      Input input[2];
      if constexpr (std::is_same_v<Input, U32>) {
        load_halves(blocks.words[turn] + i, input[0], input[1]);
      } else {
        for (int w = 0; w < Method::words; ++w) input[w] = load(blocks.words[turn + w] + i);
      }
      typename Method::Value made[Method::values];
      method(input, made);
      for (int v = 0; v < Method::values; ++v) store(values[v] + i, made[v]);
    }
  }
};

template <class Method>
HWY_NOINLINE void finish_run(const Method method, const PhiloxCall& call,
                             const typename Method::Plain* values, std::int64_t first, int count,
                             void* out) {
  using Result = typename Method::Result;
  alignas(64) Result aside[blocks_at_once];
  const DType dtype = call.distribution.dtype;
  Result* results = dtype == dtype_of<Result> ? static_cast<Result*>(out) : aside;
  for (int i = 0; i < count; ++i) results[i] = method.finish(values[i]);
  if (call.distribution.needs_finishing()) {
    finish_reals(call.distribution, call.redraw_key, first, count, results, out);
  } else if (results != out) {
    convert_run(dtype, out, dtype_of<Result>, results, count);
  }
}

/// For the elements [begin, end) of a launch, which all come from one block of their threads.
template <class Method>
void run_in_block(const Method& method, const PhiloxCall& call, const Launch& launch,
                  std::int64_t begin, std::int64_t end, std::byte* out) {
  const std::int64_t threads = launch.threads;
  const std::int64_t width = element_size(call.distribution.dtype);
  const std::uint64_t block = launch.first_block + begin / threads / call.values_per_block();
  const std::int64_t first_row_end = std::min(begin + threads, end);
  Blocks blocks;
  TurnValues<Method> turn;
  for (std::int64_t at = begin, count = 0; at < first_row_end; at += count) {
    count = std::min<std::int64_t>({blocks_at_once, threads - at % threads, first_row_end - at});
    blocks_of_threads(call.seed, block, at % threads, static_cast<int>(count), blocks);
    auto value = static_cast<int>(at / threads % call.values_per_block());
    for (std::int64_t place = at; place < end; place += threads, ++value) {
      const auto wanted = static_cast<int>(std::min(count, end - place));
      if (place == at || value % Method::values == 0)
        turn.make(method, blocks, value / Method::values, wanted);
      finish_run(method, call, turn.values[value % Method::values], launch.first + place, wanted,
                 out + (place - begin) * width);
    }
  }
}

template <class Method>
void gather_values(const Method& method, const PhiloxCall& call, const std::uint64_t* numbers,
                   int count, void* out) {
  const Locator origin_of(call, static_cast<std::int64_t>(numbers[0]));
  Blocks blocks;
  int value_of[blocks_at_once];
  for (int i = 0; i < padded(count); ++i) {
    const Origin origin = origin_of(numbers[std::min(i, count - 1)]);
    blocks.words[0][i] = origin.block;
    blocks.words[1][i] = origin.thread;
    value_of[i] = origin.value;
  }
  blocks_of_places(call.seed, count, blocks);
  for (int i = 0; Method::words == 1 && i < count; ++i)
    blocks.words[0][i] = blocks.words[value_of[i] / Method::values][i];
  TurnValues<Method> turn;
  turn.make(method, blocks, 0, count);
  using Result = typename Method::Result;
  Result results[blocks_at_once];
  for (int i = 0; i < count; ++i) {
    results[i] = method.finish(turn.values[value_of[i] % Method::values][i]);
    if constexpr (std::is_floating_point_v<Result>) {
      if (call.distribution.needs_finishing())
        results[i] = scalar::finished(call.distribution, call.redraw_key, numbers[i], results[i]);
    }
  }
  convert_run(call.distribution.dtype, out, dtype_of<Result>, results, count);
}

void draw_philox_scattered(const PhiloxCall& call, const CardBounds& bounds,
                           const std::uint64_t* numbers, int count, void* out) {
  visit_method(call, bounds,
               [&](const auto& method) { gather_values(method, call, numbers, count, out); });
}

void draw_philox_run(const PhiloxCall& call, const CardBounds& bounds, std::int64_t first,
                     std::int64_t count, void* out) {
  const std::int64_t width = element_size(call.distribution.dtype);
  for (std::int64_t done = 0, piece = 0; done < count; done += piece) {
    std::byte* place = static_cast<std::byte*>(out) + done * width;
    if (call.distribution.against_chances) {
      std::uint64_t numbers[blocks_at_once];
      piece = std::min<std::int64_t>(blocks_at_once, count - done);
      std::iota(numbers, numbers + piece, first + done);
      HWY_NAMESPACE::draw_philox_scattered(call, bounds, numbers, static_cast<int>(piece), place);
      continue;
    }
    const Launch launch = call.launch_of(first + done);
    const std::int64_t begin = first + done - launch.first;
    const std::int64_t per_block = launch.threads * call.values_per_block();
    piece = std::min({count - done, launch.size - begin, per_block - begin % per_block});
    visit_method(call, bounds, [&](const auto& method) {
      run_in_block(method, call, launch, begin, begin + piece, place);
    });
  }
}

}  // namespace kindling::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail {

HWY_EXPORT(draw_philox_run);
HWY_EXPORT(draw_philox_scattered);

void draw_philox_run(const PhiloxCall& call, const CardBounds& bounds, std::int64_t first,
                     std::int64_t count, void* out) {
  HWY_DYNAMIC_DISPATCH(draw_philox_run)(call, bounds, first, count, out);
}

void draw_philox_scattered(const PhiloxCall& call, const CardBounds& bounds,
                           const std::uint64_t* numbers, int count, void* out) {
  HWY_DYNAMIC_DISPATCH(draw_philox_scattered)(call, bounds, numbers, count, out);
}

}  // namespace kindling::detail
#endif
