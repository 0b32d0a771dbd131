// Whole tiles in one loop, for AVX-512, whose registers hold all of a tile's lanes and more.
// Included in host_kernel.cpp, inside that target's namespace.

/// The inputs of successive turns, from tile to tile.
template <class Transform>
struct TurnInputs {
  static constexpr int turns_a_tile = tile_steps / Transform::words;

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
    if (turn % turns_a_tile == 0) {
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
  const std::int64_t turns = tiles * inputs.turns_a_tile;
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
      next_angle = Transform::turn(input);
    }
  } else {
    for (std::int64_t turn = 0; turn < turns; ++turn) {
      inputs.draw(turn, input);
      transform(input, values);
      put_turn<Transform>(out + turn * Transform::turn_size, values, stores);
    }
  }
}
