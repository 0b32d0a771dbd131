// Runs the tile kernel on batches of words from a pool.

#include "random/pools/kernel.hpp"

#include <kindling/random/pool_supply.hpp>

#include "random/tile_kernel.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::detail {
namespace {

/// Words that a stock pool has drawn for a batch of work items.
struct DrawnWords {
  const std::uint64_t* words;
  std::int64_t items;

  struct Reader {
    const std::uint64_t* words;
    std::int64_t stride;
    std::int64_t next;
    KOKKOS_FUNCTION std::uint64_t urand64() { return words[(next += stride) - stride]; }
  };

  KOKKOS_FUNCTION Reader get_state(std::uint64_t /*index*/, std::int64_t item) const {
    return {words, items, item};
  }
  KOKKOS_FUNCTION Key redraw_key(std::uint64_t word) const { return {word, ~word}; }
};

template <class Transform>
void draw_from_supply(const WordSupply& supply, Executor executor, const Transform& transform,
                      const Distribution& distribution, const TileRuns& runs) {
  static_assert(WordSupply::words_an_item == tile_steps);
  // On the host not a power of two, so that an item's words fall into different cache sets.
  const std::int64_t batch =
      std::min<std::int64_t>(runs.items(), supply.on_gpu() ? 1 << 20 : 16392);
  const Allocation room = allocate("random pool", batch * tile_steps * 8, {device_of(supply)});
  auto* words = reinterpret_cast<std::uint64_t*>(room.data);
  for (std::int64_t first = 0; first < runs.items(); first += batch) {
    const std::int64_t items = std::min(batch, runs.items() - first);
    supply.draw(executor, words, items);
    launch_draw(executor, transform, DrawnWords{words, items}, distribution, runs, first, items);
  }
  fence(executor);
}

template <template <class> class Pool>
SharedSupply new_pool(Executor executor, std::uint64_t seed) {
  SharedSupply supply;
  visit_space(executor, [&](const auto& exec) {
    supply = supply_from(Pool<std::remove_cvref_t<decltype(exec)>>(seed));
  });
  return supply;
}

}  // namespace

SharedSupply new_xorshift64_pool(Executor executor, std::uint64_t seed) {
  return new_pool<Kokkos::Random_XorShift64_Pool>(executor, seed);
}

SharedSupply new_xorshift1024_pool(Executor executor, std::uint64_t seed) {
  return new_pool<Kokkos::Random_XorShift1024_Pool>(executor, seed);
}

void draw_from_pool(const WordSupply& supply, const Distribution& distribution,
                    const Traversal& traversal) {
  scalar::visit_transform(distribution, [&](const auto& transform) {
    draw_from_supply(supply, traversal.executor, transform, distribution,
                     tile_runs_of(traversal, transform.tile_size));
  });
}

Key key_from_supply(const WordSupply& supply) {
  const Tensor words = new_contiguous("random pool", {tile_steps}, uint64, {device_of(supply)});
  supply.draw(executor_for(words.device()), words.data<std::uint64_t>(), 1);
  return {words.at<std::uint64_t>({0}), words.at<std::uint64_t>({1})};
}

}  // namespace kindling::detail
