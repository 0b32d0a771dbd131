// The host's side of Sampler and KeyedPool.

#include <algorithm>
#include <kindling/random/detail/draws.hpp>

#include "backend/vectorised.hpp"
#include "base/float_mode.hpp"
#include "random/xorshift64/neighbours.hpp"

namespace kindling::detail::compiled {
namespace {

template <class Work>
__attribute__((noinline, cold)) auto in_any_mode(const Work work) {
  return in_standard_mode(work);
}

// Until the program's static objects are made these are false, which is slower and no less right.
#if defined(__x86_64__)
const bool has_fma = vector_unit() != VectorUnit::baseline;

template <class Work>
__attribute__((target("fma"), flatten)) auto with_fma(const Work work) {
  return work();
}
#endif
/// With narrower vectors, seeding four lanes takes too long.
const bool has_quick_neighbours = vector_unit() == VectorUnit::avx512;

template <class Work>
auto exactly(bool is_tiny, const Work work) {
  if (is_tiny || !rounds_to_nearest()) return in_any_mode(work);
#if defined(__x86_64__)
  if (has_fma) return with_fma(work);
#endif
  return work();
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
    draw_neighbours(draws, number, kept.values);
  }
  return kept.values[number - kept.first];
}

}  // namespace

float float_at(const Draws& draws, std::uint64_t number) {
  return exactly(draws.is_tiny, [&draws, number] { return inlined::float_at(draws, number); });
}

double double_at(const Draws& draws, std::uint64_t number) {
  if (has_quick_neighbours && draws.has_rows && draws.kind == Draws::Kind::normal && !draws.is_tiny)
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
