// Three float64 normals for each particle, by scattered id: Kindling's three ways, Random123's
// Philox with Box-Muller, and Kokkos' stock pool. All are compiled with this file's flags.

#include <kindling/sampler.hpp>
#ifdef WITH_RANDOM123
#include <Random123/philox.h>

#include <Random123/boxmuller.hpp>
#endif

#include "bench_case.hpp"

namespace {

using HostSpace = Kokkos::DefaultHostExecutionSpace;
using Ids = Kokkos::View<std::int64_t*, HostSpace>;
using Kicks = Kokkos::View<double* [3], HostSpace>;

constexpr std::int64_t own_particles = 1 << 20;
constexpr std::int64_t all_particles = std::int64_t{1} << 36;

kd::Recipe particle_noise() {
  return kd::recipe::randn({all_particles, 3}, {.dtype = kd::float64});
}

void add_by_id(const std::string& name, const std::function<void(const Kicks&, const Ids&)>& fill) {
  add(name, own_particles, [=]() -> Work {
    const Ids ids("ids", own_particles);
    kd::fill(HostSpace(), ids, kd::recipe::randint(all_particles, {own_particles}));
    return [=, kicks = Kicks("kicks", own_particles)] { fill(kicks, ids); };
  });
}

template <class Body>
void for_each_particle(const Body& body) {
  Kokkos::parallel_for("kicks", Kokkos::RangePolicy<HostSpace>(0, own_particles), body);
}

void kick_by_sampler(const Kicks& kicks, const Ids& ids) {
  const kd::Sampler<double> z(particle_noise());
  for_each_particle([=](std::int64_t p) {
    for (int d = 0; d < 3; ++d) kicks(p, d) = z(ids(p), d);
  });
}

#ifdef WITH_RANDOM123
/// One block of four 64-bit words serves a particle.
void kick_by_random123(const Kicks& kicks, const Ids& ids) {
  for_each_particle([=](std::int64_t p) {
    const auto words = r123::Philox4x64()({{static_cast<std::uint64_t>(ids(p))}}, {{7, 1}});
    const auto first = r123::boxmuller(words[0], words[1]);
    kicks(p, 0) = first.x;
    kicks(p, 1) = first.y;
    kicks(p, 2) = r123::boxmuller(words[2], words[3]).x;
  });
}
#endif

template <class Pool, class GetState>
void kick_by_pool(const Kicks& kicks, const Pool& pool, const GetState& get_state) {
  for_each_particle([=](std::int64_t p) {
    auto draws = get_state(p);
    for (int d = 0; d < 3; ++d) kicks(p, d) = draws.normal();
    pool.free_state(draws);
  });
}

}  // namespace

void add_values_by_id() {
  add_by_id("id_sampler", kick_by_sampler);
#ifdef WITH_RANDOM123
  add_by_id("id_random123", kick_by_random123);
#endif
  add_by_id("id_fill_rows", [](const Kicks& kicks, const Ids& ids) {
    kd::fill_rows(HostSpace(), kicks, particle_noise(), ids);
  });
  add_by_id("id_keyed_pool", [](const Kicks& kicks, const Ids& ids) {
    const kd::KeyedPool pool(1);
    kick_by_pool(kicks, pool, [=](std::int64_t p) { return pool.get_state(ids(p)); });
  });
  add_by_id("id_stock_pool", [](const Kicks& kicks, const Ids& /*ids*/) {
    const Kokkos::Random_XorShift64_Pool<HostSpace> pool(1);
    kick_by_pool(kicks, pool, [=](std::int64_t /*p*/) { return pool.get_state(); });
  });
}
