// A traversal cut into the work items that take a pool's words.

#pragma once

#include <kindling/random/detail/tile.hpp>
#include "fill/traversal.hpp"

namespace kindling::detail {

/// Runs, counted in real values. A work item is one lane of one tile of one run.
struct TileRuns {
  Walk<2> outer;
  /// Varies fastest among the items, so that a GPU's stores into a transposed layout coalesce too.
  Traversal::Axis across;
  std::int64_t first;
  std::int64_t length;
  std::int64_t stride;
  std::int64_t tiles;  ///< The most that one run touches.
  int part_bits;       ///< 1 if values pair up into complex elements.
  void* data;

  std::int64_t items() const { return outer.count() * tiles * tile_lanes * across.size; }
  std::int64_t values() const { return outer.count() * across.size * length; }
  /// Roughly what so many items touch, by which the host decides on threads.
  std::int64_t bytes_for(std::int64_t some_items) const {
    constexpr std::int64_t plenty = std::int64_t{1} << 40;
    return std::min(std::min(some_items, plenty) * 128, std::min(values(), plenty) * 64);
  }
};

inline TileRuns tile_runs_of(Traversal traversal, int tile_size) {
  const int part_bits = is_complex(traversal.dtype) ? 1 : 0;
  const auto run = traversal.take_run();
  const auto across = traversal.walk.take(traversal.axis_faster_than(run));
  const std::int64_t length = run.size << part_bits;
  return {traversal.walk,
          across,
          traversal.first,
          length,
          run.stride[Traversal::in_memory],
          ceil_div(length - 1, tile_size) + 1,
          part_bits,
          traversal.data};
}

}  // namespace kindling::detail
