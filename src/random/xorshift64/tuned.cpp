// The tuned kernels of xorshift64, in Highway: one for runs of values, and one for scattered ones.

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "backend/simd.hpp"
#include "core/dtype.hpp"
#include "loops/convert.hpp"
#include "loops/vectors.hpp"
#include "random/finish.hpp"
#include "random/transforms.hpp"
#include "random/xorshift64/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "random/xorshift64/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After foreach_target.h, as every Highway header must be.
#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

#include "random/target_transforms.inc"

/// Only values of a vector's own width are streamed.
template <class Out, class Lanes>
HWY_INLINE void put(Out* to, const Lanes& values, [[maybe_unused]] Stores stores) {
  if constexpr (requires { stream(to, values); }) {
    if (stores == Stores::streamed) return stream(to, values);
  }
  store(to, values);
}

/// lane_state for a tile. In two passes, the processor overlaps the lanes' chains of multiplies.
HWY_INLINE void tile_states(Key key, std::uint64_t tile, std::uint64_t* states) {
  for (int lane = 0; lane < tile_lanes; lane += lanes_in<U64>) {
    store(states + lane, begin_state(key, counting_from(tile * tile_lanes + lane)));
  }
  for (int lane = 0; lane < tile_lanes; lane += lanes_in<U64>) {
    store(states + lane, unless_zero(finish_state(key, load(states + lane)), instead_of_zero));
  }
}

/// Some steps of a tile: Kokkos::Random_XorShift64::urand64 in every lane. Meanwhile the memory
/// that their values will go to is fetched, or the stores would wait for it.
template <int BytesPerWord>
HWY_NOINLINE void tile_words(Key key, std::uint64_t tile, int skipped, int steps,
                             std::uint64_t* words, const void* destination) {
  alignas(64) std::uint64_t states[tile_lanes];
  tile_states(key, tile, states);
  constexpr int step_bytes = BytesPerWord * lanes_in<U64>;
  const auto* upcoming = static_cast<const char*>(destination);
  for (int lane = 0; lane < tile_lanes; lane += lanes_in<U64>) {
    U64 state = load(states + lane);
    for (int step = 0; step < skipped; ++step) state = xorshift(state);
    for (int step = 0; step < steps; ++step, upcoming += step_bytes) {
      for (int line = 0; line < step_bytes; line += 64) hwy::Prefetch(upcoming + line);
      state = xorshift(state);
      store(words + step * tile_lanes + lane, word_of(state));
    }
  }
}

template <class Transform>
HWY_INLINE void load_input(const std::uint64_t* words, int turn, int lane,
                           typename Transform::Input* input) {
  words += turn * Transform::words * tile_lanes + lane;
  if constexpr (std::is_same_v<typename Transform::Input, U32>) {
    load_halves(words, input[0], input[1]);
  } else {
    input[0] = load(words);
    if constexpr (Transform::words == 2) input[1] = load(words + tile_lanes);
  }
}

template <class Transform>
concept HasStages = requires { &Transform::uniform; };

#if HWY_TARGET == HWY_AVX3
// AVX-512's registers hold all of a tile's lanes and more, so whole tiles take one loop there.

/// The inputs of successive turns, from tile to tile.
template <class Transform>
struct TurnInputs {
  static constexpr int turns_per_tile = tile_steps / Transform::words;

  Key key;
  std::uint64_t tile;
  U64 state;
  /// A tile ahead, so that nothing waits for its chain of multiplies.
  U64 next_state;

  HWY_INLINE TurnInputs(Key of_call, std::uint64_t first_tile)
      : key(of_call), tile(first_tile), state(0), next_state(seeded()) {}

  HWY_INLINE U64 seeded() const {
    return unless_zero(lane_state(key, counting_from(tile * tile_lanes)), instead_of_zero);
  }

  HWY_INLINE U64 word() {
    state = xorshift(state);
    return word_of(state);
  }

  HWY_INLINE void draw(std::int64_t turn, typename Transform::Input* input) {
    if (turn % turns_per_tile == 0) {
      state = next_state;
      ++tile;
      next_state = seeded();
    }
    if constexpr (std::is_same_v<typename Transform::Input, U32>) {
      split_halves(word(), input[0], input[1]);
    } else {
      input[0] = word();
      if constexpr (Transform::words == 2) input[1] = word();
    }
  }
};

template <class Transform, class Out>
HWY_INLINE void put_turn(Out* out, const typename Transform::Value* values, Stores stores) {
  constexpr std::size_t ahead = 4096;
  for (std::size_t line = 0; stores == Stores::cached && line < Transform::turn_size * sizeof(Out);
       line += 64)
    hwy::Prefetch(reinterpret_cast<const char*>(out) + ahead + line);
  put(out, values[0], stores);
  if constexpr (Transform::values == 2) put(out + tile_lanes, values[1], stores);
}

template <class Transform, class Out>
HWY_NOINLINE void make_whole_tiles(const Transform transform, Key key, std::uint64_t first_tile,
                                   std::int64_t tiles, Out* out, Stores stores) {
  TurnInputs<Transform> inputs(key, first_tile);
  const std::int64_t turns = tiles * inputs.turns_per_tile;
  typename Transform::Input input[2];
  typename Transform::Value values[2];
  if constexpr (HasStages<Transform>) {
    // Three turns are under way at once, so that the slow square root of one overlaps the others'
    // work. The first two passes bear no values.
    typename Transform::Value uniform = 1;
    typename Transform::Value radius = 0;
    typename Transform::Input next_angle = 0;
    typename Transform::Input angle = 0;
    const bool is_standard =
        transform.scaling.scale == 1 && scalar::bits_of(transform.scaling.shift) == 0;
    for (std::int64_t turn = 0; turn < turns + 2; ++turn) {
      if (is_standard) {
        standard_pair(radius, angle, values);
      } else {
        scaled_pair(radius, angle, transform.scaling, values);
      }
      if (turn >= 2) put_turn<Transform>(out + (turn - 2) * Transform::turn_size, values, stores);
      radius = root(minus_two_log(uniform));
      angle = next_angle;
      inputs.draw(turn, input);
      uniform = Transform::uniform(input);
      next_angle = Transform::angle(input);
    }
  } else {
    for (std::int64_t turn = 0; turn < turns; ++turn) {
      inputs.draw(turn, input);
      transform(input, values);
      put_turn<Transform>(out + turn * Transform::turn_size, values, stores);
    }
  }
}
#endif

template <class Transform, class Out>
HWY_NOINLINE void transform_turns(const Transform transform, const std::uint64_t* words, int turns,
                                  Out* out, Stores stores) {
  constexpr int width = lanes_in<typename Transform::Input>;
  typename Transform::Input input[2];
  typename Transform::Value values[2];
  const int pairs = turns * tile_lanes;
  if constexpr (HasStages<Transform>) {
    alignas(64) typename Transform::Plain squares[tile_lanes * tile_steps];
    alignas(64) std::conditional_t<Transform::words == 1, std::uint32_t, std::uint64_t>
        angles[tile_lanes * tile_steps];
    for (int i = 0; i < pairs; i += width) {
      load_input<Transform>(words, i / tile_lanes, i % tile_lanes, input);
      store(squares + i, Transform::uniform(input));
      store(angles + i, Transform::angle(input));
    }
    for (int i = 0; i < pairs; i += width) store(squares + i, minus_two_log(load(squares + i)));
    for (int i = 0; i < pairs; i += width) {
      normal_pair(load(squares + i), load(angles + i), transform.scaling, values);
      put(out + 2 * i - i % tile_lanes, values[0], stores);
      put(out + 2 * i - i % tile_lanes + tile_lanes, values[1], stores);
    }
  } else {
    for (int i = 0; i < pairs; i += width) {
      load_input<Transform>(words, i / tile_lanes, i % tile_lanes, input);
      transform(input, values);
      Out* place = out + i / tile_lanes * Transform::turn_size + i % tile_lanes;
      put(place, values[0], stores);
      if constexpr (Transform::values == 2) put(place + tile_lanes, values[1], stores);
    }
  }
}

/// Inlined, a copy of bounded length becomes a string instruction that is slow to start.
template <class T>
HWY_NOINLINE void copy_run(const T* from, std::int64_t count, T* to) {
  std::memcpy(to, from, count * sizeof(T));
}

/// Elements [begin, end) of one tile.
struct TilePart {
  Key key;
  std::uint64_t tile;
  int begin;
  int end;
};

/// Draws the words of the turns that the part enters, and says how many turns those are.
template <class Transform, class Out>
HWY_INLINE int draw_turns(const TilePart& part, std::uint64_t* words, const Out* destination) {
  const int skipped = part.begin / Transform::turn_size;
  const int turns = (part.end - 1) / Transform::turn_size + 1 - skipped;
  tile_words<sizeof(Out) * Transform::values / Transform::words>(
      part.key, part.tile, skipped * Transform::words, turns * Transform::words, words,
      destination);
  return turns;
}

/// For a part that starts and ends between turns: its values go straight to their place.
template <class Transform, class Out>
HWY_INLINE void make_whole_turns(const Transform& transform, const TilePart& part, Out* out,
                                 Stores stores) {
  alignas(64) std::uint64_t words[tile_lanes * tile_steps];
  // What is streamed must not be fetched.
  const Out* fetched = stores == Stores::streamed ? reinterpret_cast<Out*>(words) : out;
  transform_turns(transform, words, draw_turns<Transform>(part, words, fetched), out, stores);
}

/// For any other: its turns are made aside, and what is wanted of them is copied.
template <class Transform, class Out>
HWY_INLINE void make_cut_turns(const Transform& transform, const TilePart& part, Out* out) {
  alignas(64) std::uint64_t words[tile_lanes * tile_steps];
  alignas(64) Out aside[Transform::tile_size];
  const int turns = draw_turns<Transform>(part, words, aside);
  // A row with its halo just enters two turns. If it needs other lanes of each, one serves both.
  const int head = part.begin % Transform::turn_size;
  const int tail = part.end % Transform::turn_size;
  const int folded = turns > 1 && tail <= head - tile_lanes ? tail : 0;
  for (int step = 0; folded > 0 && step < Transform::words; ++step) {
    copy_run(words + ((turns - 1) * Transform::words + step) * tile_lanes, folded,
             words + step * tile_lanes);
  }
  transform_turns(transform, words, folded > 0 ? turns - 1 : turns, aside, Stores::cached);
  const int unfolded = part.end - part.begin - folded;
  copy_run(aside + head, unfolded, out);
  if (folded > 0) copy_run(aside, folded, out + unfolded);
}

/// Cuts a run at the ends of its tiles.
template <class Out, class Transform>
HWY_NOINLINE void transform_run(const Transform transform, Key key, std::int64_t first,
                                std::int64_t count, void* destination, Stores stores) {
  Out* out = static_cast<Out*>(destination);
  const bool turns_start_lines =
      (reinterpret_cast<std::uintptr_t>(out) - first * sizeof(Out)) % 64 == 0;
  if (!turns_start_lines || !std::is_same_v<Out, typename Transform::Plain>)
    stores = Stores::cached;
  for (std::int64_t made = 0; count > 0; first += made, out += made, count -= made) {
    TilePart part{key, static_cast<std::uint64_t>(first / Transform::tile_size),
                  static_cast<int>(first % Transform::tile_size), 0};
#if HWY_TARGET == HWY_AVX3
    // Rounding to halves in that loop makes it slower than the passes are.
    if constexpr (!is_half<Out>) {
      if (const std::int64_t tiles = count / Transform::tile_size; part.begin == 0 && tiles > 0) {
        make_whole_tiles(transform, key, part.tile, tiles, out, stores);
        made = tiles * Transform::tile_size;
        continue;
      }
    }
#endif
    part.end = static_cast<int>(std::min<std::int64_t>(part.begin + count, Transform::tile_size));
    if ((part.begin | part.end) % Transform::turn_size == 0) {
      make_whole_turns(transform, part, out, stores);
    } else {
      make_cut_turns(transform, part, out);
    }
    made = part.end - part.begin;
  }
}

/// For values that need more work after the transform: a few tiles at a time, through L1.
template <class Transform>
void staged_run(const Transform& transform, const Distribution& distribution, Key key,
                std::int64_t first, std::int64_t count, void* out, Stores stores) {
  using Plain = typename Transform::Plain;
  constexpr std::int64_t most = 4 * Transform::tile_size;
  alignas(64) Plain aside[most];
  const bool is_plain = dtype_of<Plain> == distribution.dtype;
  for (std::int64_t done = 0, piece = 0; done < count; done += piece) {
    piece = std::min(count - done, most - (first + done) % Transform::tile_size);
    void* place = static_cast<std::byte*>(out) + done * element_size(distribution.dtype);
    void* values = is_plain && stores == Stores::cached ? place : aside;
    transform_run<Plain>(transform, key, first + done, piece, values, Stores::cached);
    if constexpr (std::is_integral_v<Plain>) {
      convert_run(distribution.dtype, place, int64, values, piece);
    } else {
      finish_reals(distribution, key, first + done, piece, values, is_plain ? values : place);
      if (is_plain && values != place) copy_bytes(place, values, piece * sizeof(Plain), stores);
    }
  }
}

template <class Transform>
void run_in_dtype(const Transform& transform, const Distribution& distribution, Key key,
                  std::int64_t first, std::int64_t count, void* out, Stores stores) {
  using Plain = typename Transform::Plain;
  if (distribution.needs_finishing() ||
      (std::is_integral_v<Plain> && is_floating_point(distribution.dtype))) {
    return staged_run(transform, distribution, key, first, count, out, stores);
  }
  auto run = &transform_run<Plain, Transform>;
  if constexpr (std::is_same_v<Plain, float>) {
    if (distribution.dtype == float16) run = &transform_run<Float16, Transform>;
    if (distribution.dtype == bfloat16) run = &transform_run<BFloat16, Transform>;
  } else if constexpr (std::is_integral_v<Plain>) {
    if (element_size(distribution.dtype) == 4) run = &transform_run<std::uint32_t, Transform>;
    if (element_size(distribution.dtype) == 2) run = &transform_run<std::uint16_t, Transform>;
    if (element_size(distribution.dtype) == 1) run = &transform_run<std::uint8_t, Transform>;
  }
  run(transform, key, first, count, out, stores);
}

void draw_run(const Distribution& distribution, Key key, std::int64_t first, std::int64_t count,
              void* out, Stores stores) {
  visit_transform(distribution, [&](const auto& transform) {
    run_in_dtype(transform, distribution, key, first, count, out, stores);
  });
}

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

HWY_EXPORT(draw_run);

void draw_run(const Distribution& distribution, Key key, std::int64_t first, std::int64_t count,
              void* out, Stores stores) {
  HWY_DYNAMIC_DISPATCH(draw_run)(distribution, key, first, count, out, stores);
}

HWY_EXPORT(draw_scattered);

void draw_scattered(const Distribution& distribution, Key key, const std::uint64_t* numbers,
                    int count, void* out) {
  HWY_DYNAMIC_DISPATCH(draw_scattered)(distribution, key, numbers, count, out);
}

}  // namespace kindling::detail
#endif
