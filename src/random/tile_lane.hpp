// One lane of a tile as the work of one GPU thread, for any kernel that makes values from a key.

#pragma once

#include "backend/launch.hpp"
#include "random/kernel_parts.hpp"
#include "random/pair_lanes.hpp"

namespace kindling::detail {

/// Random_XorShift64, whose state is computed from the key, so that none is stored or locked.
struct TileLane {
  std::uint64_t state;

  KOKKOS_FORCEINLINE_FUNCTION TileLane(Key key, std::uint64_t index)
      : state(scalar::unless_zero(scalar::lane_state(key, index), scalar::instead_of_zero)) {}

  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t urand64() {
    return scalar::word_of(state = scalar::xorshift(state));
  }

  KOKKOS_FORCEINLINE_FUNCTION void take_halves(std::uint32_t& high, std::uint32_t& low) {
#ifdef __CUDA_ARCH__
    // A word is a product less 1, and so the complement of the product's negative. From C++, nvcc
    // takes two instructions more.
    state = scalar::xorshift(state);
    asm("{ .reg .u32 s0, s1, f0, f1;\n .reg .u64 wide;\n"
        "mov.b64 {s0, s1}, %2;\n mov.b64 {f0, f1}, %3;\n"
        "mul.wide.u32 wide, s0, f0;\n mov.b64 {%1, %0}, wide;\n"
        "mad.lo.u32 %0, s0, f1, %0;\n mad.lo.u32 %0, s1, f0, %0;\n }"
        : "=r"(high), "=r"(low)
        : "l"(state), "l"(~scalar::word_of(1)));
    high = ~high;
    low = ~low;
#else
    const std::uint64_t word = urand64();
    scalar::load_halves(&word, high, low);
#endif
  }
};

/// The key whose tile 0 is this tile of the given key.
inline Key key_from_tile(Key key, std::uint64_t tile) {
  return {key.first + tile * tile_lanes, key.second};
}

/// Normal32 for a deviation of 1 and a mean of +0, which spares each value an instruction.
struct StandardNormal32 : scalar::Normal32 {};

inline bool is_standard(const scalar::Normal32& normal) {
  return normal.scaling.scale == 1 && scalar::bits_of(normal.scaling.shift) == 0;
}

/// Takes two turns of float32 normals at once, and gives their values in the order of the rows.
template <class Normal>
KOKKOS_FORCEINLINE_FUNCTION void take_two_turns(const Normal& normal, TileLane& lane,
                                                float* values) {
  paired::U32 halves[2];
  lane.take_halves(halves[0].first, halves[1].first);
  lane.take_halves(halves[0].second, halves[1].second);
  const paired::F32 radius = root(minus_two_log(paired::Normal32::uniform(halves)));
  paired::F32 out[2];
  if constexpr (std::is_same_v<Normal, StandardNormal32>) {
    paired::standard_pair(radius, halves[1], out);
  } else {
    paired::scaled_pair(radius, halves[1],
                        paired::Scaling<float>{normal.scaling.scale, normal.scaling.shift, 0, 0},
                        out);
  }
  values[0] = out[0].first;
  values[1] = out[1].first;
  values[2] = out[0].second;
  values[3] = out[1].second;
}

template <class Transform>
KOKKOS_FORCEINLINE_FUNCTION void take_turns(const Transform& transform, TileLane& lane,
                                            typename Transform::Value* values) {
  if constexpr (std::is_base_of_v<scalar::Normal32, Transform>) {
    take_two_turns(transform, lane, values);
  } else {
    const Turn turn(transform, lane);
    for (int v = 0; v < Transform::values; ++v) values[v] = turn.values[v];
  }
}

/// Calls visit(row, value) for each row of the lane's tile.
template <bool Unrolled, class Transform, class Visitor>
KOKKOS_FORCEINLINE_FUNCTION void for_each_row(const Transform& transform, TileLane lane,
                                              const Visitor& visit) {
  constexpr int rows = Transform::tile_size / tile_lanes;
  constexpr bool in_pairs = std::is_base_of_v<scalar::Normal32, Transform>;
  constexpr int together = in_pairs ? 4 : Transform::values;
  const auto make_rows = [&](int first) __attribute__((always_inline)) {
    typename Transform::Value values[together];
    take_turns(transform, lane, values);
    for (int v = 0; v < together; ++v) visit(first + v, values[v]);
  };
  if constexpr (Unrolled) {
    KINDLING_UNROLLED
    for (int row = 0; row < rows; row += together) make_rows(row);
  } else {
    KINDLING_NOT_UNROLLED
    for (int row = 0; row < rows; row += together) make_rows(row);
  }
}

}  // namespace kindling::detail
