// For kernel files: the Kokkos kernel that turns the words of tiles into values, on any device.
// A Pool gives it each lane's words: get_state(lane, item).urand64(), and redraw_key(word).

#pragma once

#include "backend/spaces.hpp"
#include "random/tile_runs.hpp"
#include "random/transforms/scalar.hpp"
#include "tensor/element.hpp"

namespace kindling::detail {

template <class Transform, bool Truncated, class Pool>
struct DrawKernel {
  Transform transform;
  Pool pool;
  Distribution distribution;
  std::int64_t first_item;
  TileRuns runs;

  using Value = typename Transform::Value;

  KOKKOS_FUNCTION void operator()(std::int64_t item_in_batch) const {
    const std::int64_t item = first_item + item_in_batch;
    const std::int64_t column = runs.across.size == 1 ? item : item / runs.across.size;
    const std::int64_t across = item - column * runs.across.size;
    const std::int64_t lane = column % tile_lanes;
    const std::int64_t run = runs.outer.rank == 0 ? 0 : column / tile_lanes / runs.tiles;
    auto at = runs.outer.offsets(run);
    for (int a = 0; a < 2; ++a) at.of[a] += across * runs.across.stride[a];

    const std::int64_t start = (runs.first + at.of[Traversal::in_numbers]) << runs.part_bits;
    const std::int64_t tile = start / Transform::tile_size + column / tile_lanes - run * runs.tiles;
    auto generator = pool.get_state(tile * tile_lanes + lane, item_in_batch);
    std::int64_t place = tile * Transform::tile_size + lane - start;
    for (int step = 0; step < tile_steps && place < runs.length; step += Transform::words) {
      std::uint64_t words[2] = {generator.urand64(), 0};
      if constexpr (Transform::words == 2) words[1] = generator.urand64();
      if (place + Transform::turn_size - tile_lanes >= 0) {
        write_turn(words, start, place, at.of[Traversal::in_memory]);
      }
      place += Transform::turn_size;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void write_turn(const std::uint64_t* words, std::int64_t start,
                                              std::int64_t place, std::int64_t offset) const {
    Value values[2];
    if constexpr (std::is_same_v<typename Transform::Input, scalar::U32>) {
      scalar::U32 halves[2];
      scalar::load_halves(words, halves[0], halves[1]);
      transform(halves, values);
    } else {
      transform(words, values);
    }
    for (int v = 0; v < Transform::values; ++v, place += tile_lanes) {
      if (place < 0 || place >= runs.length) continue;
      if constexpr (Truncated) {
        values[v] =
            scalar::truncate(distribution, pool.redraw_key(words[0]), start + place, values[v]);
      }
      const std::int64_t element = offset + (place >> runs.part_bits) * runs.stride;
      write((element << runs.part_bits) + (place & runs.part_bits), values[v]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(std::int64_t index, Value value) const {
    if constexpr (std::is_integral_v<Value>) {
      store_as(distribution.dtype, runs.data, index, static_cast<std::int64_t>(value));
    } else if (std::is_same_v<Value, double> || distribution.dtype == DType::float32) {
      static_cast<Value*>(runs.data)[index] = value;
    } else if (distribution.dtype == DType::bfloat16) {
      static_cast<BFloat16*>(runs.data)[index] = convert<BFloat16>(value);
    } else {
      static_cast<Float16*>(runs.data)[index] = convert<Float16>(value);
    }
  }
};

template <class Transform, class Pool>
void launch_draw(Executor executor, const Transform& transform, const Pool& pool,
                 const Distribution& distribution, const TileRuns& runs, std::int64_t first_item,
                 std::int64_t items) {
  static const std::string label = "kindling::draw";
  const std::int64_t bytes = runs.bytes_for(items);
  if constexpr (std::is_same_v<Transform, scalar::Normal32> ||
                std::is_same_v<Transform, scalar::Normal64>) {
    if (distribution.truncated()) {
      return launch(
          executor, label, items, bytes,
          DrawKernel<Transform, true, Pool>{transform, pool, distribution, first_item, runs});
    }
  }
  launch(executor, label, items, bytes,
         DrawKernel<Transform, false, Pool>{transform, pool, distribution, first_item, runs});
}

}  // namespace kindling::detail
