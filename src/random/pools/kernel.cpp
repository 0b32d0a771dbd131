// Turns batches of words from a pool into values, on any device.

#include "random/pools/kernel.hpp"

#include <kindling/random/pool_supply.hpp>

#include "backend/spaces.hpp"
#include "random/pools/items.hpp"
#include "random/turn.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::detail {
namespace {

/// One work item's words, among those that a pool has drawn for a batch.
struct DrawnWords {
  const std::uint64_t* words;
  std::int64_t stride;
  std::int64_t next;
  KOKKOS_FUNCTION std::uint64_t urand64() { return words[(next += stride) - stride]; }
};

template <class Transform>
struct PoolKernel {
  Transform transform;
  Distribution distribution;
  TileRuns runs;
  const std::uint64_t* words;
  std::int64_t first_item;
  std::int64_t items;

  KOKKOS_FUNCTION void operator()(std::int64_t item_in_batch) const {
    const std::int64_t item = first_item + item_in_batch;
    const std::int64_t column = runs.across.size == 1 ? item : item / runs.across.size;
    const std::int64_t across = item - column * runs.across.size;
    const std::int64_t run = runs.outer.rank == 0 ? 0 : column / tile_lanes / runs.tiles;
    auto at = runs.outer.offsets(run);
    for (int a = 0; a < 2; ++a) at.of[a] += across * runs.across.stride[a];

    const std::int64_t start = (runs.first + at.of[Traversal::in_numbers]) << runs.part_bits;
    const std::int64_t tile = start / Transform::tile_size + column / tile_lanes - run * runs.tiles;
    DrawnWords lane{words, items, item_in_batch};
    std::int64_t place = tile * Transform::tile_size + column % tile_lanes - start;
    for (int step = 0; step < tile_steps && place < runs.length; step += Transform::words) {
      if (place + Transform::turn_size - tile_lanes >= 0) {
        write(Turn(transform, lane), start, place, at.of[Traversal::in_memory]);
      } else {
        lane.next += Transform::words * items;
      }
      place += Transform::turn_size;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(const Turn<Transform>& turn, std::int64_t start,
                                         std::int64_t place, std::int64_t offset) const {
    for (int v = 0; v < Transform::values; ++v, place += tile_lanes) {
      if (place < 0 || place >= runs.length) continue;
      auto value = turn.values[v];
      if constexpr (is_normal<Transform>) {
        if (distribution.needs_finishing())
          value =
              scalar::finished(distribution, {turn.words[0], ~turn.words[0]}, start + place, value);
      }
      const std::int64_t element = offset + (place >> runs.part_bits) * runs.stride;
      StoreInDType{runs.data, distribution.dtype}(
          (element << runs.part_bits) + (place & runs.part_bits), value);
    }
  }
};

template <class Transform>
void draw_from_supply(const WordSupply& supply, Executor executor, const Transform& transform,
                      const Distribution& distribution, const TileRuns& runs) {
  static const std::string label = "kindling::draw";
  static_assert(WordSupply::words_an_item == tile_steps);
  // On the host not a power of two, so that an item's words fall into different cache sets.
  const std::int64_t batch =
      std::min<std::int64_t>(runs.items(), supply.on_gpu() ? 1 << 20 : 16392);
  const Allocation room = allocate("random pool", batch * tile_steps * 8, {device_of(supply)});
  settle(room);
  auto* words = reinterpret_cast<std::uint64_t*>(room.data);
  for (std::int64_t first = 0; first < runs.items(); first += batch) {
    const std::int64_t items = std::min(batch, runs.items() - first);
    supply.draw(executor, words, items);
    launch(executor, label, items, runs.bytes_for(items),
           PoolKernel<Transform>{transform, distribution, runs, words, first, items});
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
