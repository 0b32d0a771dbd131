// Runs the tile kernel on Kokkos' own Random_XorShift64.

#include "random/xorshift64/portable_kernel.hpp"

#include <Kokkos_Random.hpp>

#include "random/tile_kernel.hpp"

namespace kindling::detail {
namespace {

/// Like Kokkos::Random_XorShift64_Pool, but state i is computed from the key instead of stored, so
/// there is one for every lane of every tile and none needs a lock.
struct PositionalPool {
  Key key;

  KOKKOS_FUNCTION Kokkos::Random_XorShift64<GpuExec> get_state(std::uint64_t index,
                                                               std::int64_t /*item*/) const {
    return {scalar::lane_state(key, index)};
  }
  KOKKOS_FUNCTION Key redraw_key(std::uint64_t /*word*/) const { return key; }
};

}  // namespace

void draw_portably(const Distribution& distribution, Key key, const Traversal& traversal) {
  scalar::visit_transform(distribution, [&](const auto& transform) {
    const TileRuns runs = tile_runs_of(traversal, transform.tile_size);
    launch_draw(traversal.executor, transform, PositionalPool{key}, distribution, runs, 0,
                runs.items());
  });
}

}  // namespace kindling::detail
