// For the library's own use: one element of the default engine's stream, from its number alone.

#pragma once

#include <cstdint>
#include <kindling/core/float16.hpp>
#include <type_traits>

namespace kindling::detail {

/// The 128 bits that name a generator, or one of its calls.
struct Key {
  std::uint64_t first = 0;
  std::uint64_t second = 0;
};

/// An element's place in a tile is turn * 32 * (values a turn) + value * 32 + lane.
inline constexpr int tile_lanes = 32;
inline constexpr int tile_steps = 16;

}  // namespace kindling::detail

namespace kindling::detail::scalar {

#define KINDLING_LANE_FUNCTION KINDLING_HOST_DEVICE inline __attribute__((always_inline))
#include <kindling/random/detail/scalar_lanes.inc>
// In the operations of those lanes:
#include <kindling/random/detail/transforms.inc>

/// The key whose states are the words of one id.
KINDLING_LANE_FUNCTION Key key_of_id(Key call, U64 id) {
  return {begin_state(call, id), lane_state(call, id)};
}

/// The values of one turn, from its words.
template <class Transform>
KINDLING_LANE_FUNCTION void take_turn(const Transform& transform, const U64* words,
                                      typename Transform::Value* values) {
  if constexpr (std::is_same_v<typename Transform::Input, U32>) {
    U32 halves[2];
    load_halves(words, halves[0], halves[1]);
    transform(halves, values);
  } else {
    transform(words, values);
  }
}

/// Seeds the element's lane, and skips the turns before its own.
template <class Transform>
KINDLING_LANE_FUNCTION typename Transform::Value element(const Transform& transform, Key key,
                                                         U64 number) {
  const U64 lane = number / Transform::tile_size * tile_lanes + number % tile_lanes;
  U64 state = unless_zero(lane_state(key, lane), instead_of_zero);
  for (auto turns = static_cast<U32>(number % Transform::tile_size / Transform::turn_size);
       turns > 0; --turns) {
    for (int step = 0; step < Transform::words; ++step) state = xorshift(state);
  }
  U64 words[Transform::words];
  for (U64& word : words) word = word_of(state = xorshift(state));
  typename Transform::Value values[Transform::values];
  take_turn(transform, words, values);
  return number % Transform::turn_size < tile_lanes ? values[0] : values[Transform::values - 1];
}

#undef KINDLING_LANE_FUNCTION

}  // namespace kindling::detail::scalar
