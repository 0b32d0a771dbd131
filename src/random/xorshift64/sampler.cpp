// The library's side of Sampler and KeyedPool: what they take from a call, and their host
// arithmetic.

#include <algorithm>
#include <array>
#include <cmath>
#include <kindling/random/detail/draws.hpp>
#include <numeric>

#include "backend/simd.hpp"
#include "core/error.hpp"
#include "core/float_mode.hpp"
#include "random/engine.hpp"
#include "random/transforms.hpp"
#include "random/xorshift64/kernels.hpp"

#define KINDLING_ONE_SHORT_VECTOR
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "random/xorshift64/sampler.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
// These lanes are not those of the other files, and so need names of their own.
namespace kindling::detail::short_vector::HWY_NAMESPACE {

#include "random/target_transforms.inc"

constexpr int most_neighbours = 4;

/// Makes float64 normals from `first` on, of which those in the same row of the tile are right.
void draw_neighbours(const Draws& draws, std::uint64_t first, double* values) {
  const Normal64 normal{{}, {draws.double_scaling.scale, draws.double_scaling.shift, 0, 0}};
  const std::uint64_t lane = first / Normal64::tile_size * tile_lanes + first % tile_lanes;
  for (int i = 0; i < most_neighbours; i += lanes_in<U64>) {
    U64 state = unless_zero(lane_state(draws.key, counting_from(lane + i)), instead_of_zero);
    for (auto turns = first % Normal64::tile_size / Normal64::turn_size; turns > 0; --turns)
      state = xorshift(xorshift(state));
    state = xorshift(state);
    const U64 words[] = {word_of(state), word_of(xorshift(state))};
    F64 pair[2];
    normal(words, pair);
    store(values + i, pair[first / tile_lanes % 2]);
  }
}

}  // namespace kindling::detail::short_vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail::short_vector {

using HWY_NAMESPACE::most_neighbours;
HWY_EXPORT(draw_neighbours);

inline void dispatch(const Draws& draws, std::uint64_t first, double* values) {
  HWY_DYNAMIC_DISPATCH(draw_neighbours)(draws, first, values);
}

}  // namespace kindling::detail::short_vector

namespace kindling::detail::compiled {
namespace {

template <class Work>
__attribute__((noinline, cold)) auto in_any_mode(const Work work) {
  return in_standard_mode(work);
}

using short_vector::most_neighbours;

template <class Work>
auto exactly(bool is_tiny, const Work work) {
  if (is_tiny || !rounds_to_nearest()) return in_any_mode(work);
  return vectorised(work);
}

/// One float64 normal is a long chain of operations, and a vector of them takes no longer. So a
/// thread makes a particle's components at once, and keeps them for the calls that follow.
struct Neighbours {
  std::uint64_t of_call[4];
  std::uint64_t first;
  std::uint64_t count;
  double values[most_neighbours];
};

double normal_among_neighbours(const Draws& draws, std::uint64_t number) {
  // Several, for a kernel that takes turns with its Samplers.
  thread_local Neighbours of_thread[32];
  Neighbours& kept = of_thread[draws.key.first % std::size(of_thread)];
  const std::uint64_t call[] = {draws.key.first, draws.key.second,
                                scalar::bits_of(draws.double_scaling.scale),
                                scalar::bits_of(draws.double_scaling.shift)};
  if (number - kept.first >= kept.count || call[0] != kept.of_call[0] ||
      call[1] != kept.of_call[1] || call[2] != kept.of_call[2] || call[3] != kept.of_call[3]) {
    if (!rounds_to_nearest())
      return in_any_mode([&draws, number] { return inlined::double_at(draws, number); });
    std::copy_n(call, 4, kept.of_call);
    kept.first = number;
    kept.count = std::min<std::uint64_t>(most_neighbours, tile_lanes - number % tile_lanes);
    short_vector::dispatch(draws, number, kept.values);
  }
  return kept.values[number - kept.first];
}

}  // namespace

float float_at(const Draws& draws, std::uint64_t number) {
  return exactly(draws.is_tiny, [&draws, number] { return inlined::float_at(draws, number); });
}

double double_at(const Draws& draws, std::uint64_t number) {
  // With narrower vectors, seeding four lanes takes too long.
  if (vector_unit == VectorUnit::avx512 && draws.has_rows && draws.kind == Draws::Kind::normal &&
      !draws.is_tiny)
    return normal_among_neighbours(draws, number);
  return exactly(draws.is_tiny, [&draws, number] { return inlined::double_at(draws, number); });
}

NormalPair normal_pair(std::uint64_t first_word, std::uint64_t second_word) {
  return exactly(false, [=] { return inlined::normal_pair(first_word, second_word); });
}

float between(float x, float start, float end) {
  return exactly(false, [=] { return inlined::between(x, start, end); });
}

double between(double x, double start, double end) {
  return exactly(false, [=] { return inlined::between(x, start, end); });
}

double scaled(double x, double scale, double shift) {
  return exactly(false, [=] { return inlined::scaled(x, scale, shift); });
}

}  // namespace kindling::detail::compiled

namespace kindling::detail {
namespace {

Draws::Kind kind_of(const Distribution& distribution) {
  switch (distribution.kind) {
    case Distribution::Kind::normal:
      return Draws::Kind::normal;
    case Distribution::Kind::uniform:
      return Draws::Kind::uniform;
    case Distribution::Kind::integer:
      return distribution.is_narrow() ? Draws::Kind::narrow_integer : Draws::Kind::wide_integer;
    default:
      return Draws::Kind::bernoulli;
  }
}

/// With no term this small, a value is zero or far above the subnormals.
bool is_tiny(const Distribution& distribution) {
  const double least = distribution.dtype == float64 ? 0x1p-600 : 0x1p-40;
  return std::ranges::any_of(
      std::array{distribution.scale, distribution.shift, distribution.lowest, distribution.highest},
      [&](double term) { return term != 0 && std::abs(term) < least; });
}

}  // namespace

Draws draws_from(const Distribution& distribution, Key key) {
  return in_standard_mode([&] {
    return Draws{key,
                 kind_of(distribution),
                 scalar::scaling_of<float>(distribution),
                 scalar::scaling_of<double>(distribution),
                 distribution.low,
                 distribution.range,
                 is_tiny(distribution)};
  });
}

void throw_error(const char* message) { throw Error(message); }

Key key_for_pool(const Generator& generator) {
  return located("KeyedPool", [&] {
    const LockedState state(generator);
    require_kernel_keys(state->row());
    return state->next_call({}, {})->key();
  });
}

}  // namespace kindling::detail
#endif
