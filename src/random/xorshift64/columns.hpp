// A box cut into tile columns, each of which is the work of one GPU thread.

#pragma once

#include "loops/destination.hpp"
#include "loops/loop_nest.hpp"

namespace kindling::detail {

/// Everything is counted in real values. A run has consecutive numbers, and is cut into segments of
/// a tile's length. A column is every 32nd value of a segment, so all come from one lane.
struct TileColumns {
  /// The arrays that `items` indexes, after the two of BoxLoops.
  static constexpr int place_in_run = 2;
  static constexpr int row_number = 3;

  Indexer<4, max_rank + 3> items;
  std::int64_t first;   ///< The number of the first value.
  std::int64_t length;  ///< Of a run.

  /// Finding an item costs as much as a short column, so an item takes that of several rows.
  BoxLoops::Axis rows;
  int rows_per_item;

  /// Between a run's values in memory, or 0 if `places` is needed to find them.
  std::int64_t stride;
  Indexer<1, 6> places;

  std::int64_t values;
  bool is_one_dense_run() const { return stride == 1 && values == length; }
};

TileColumns columns_of(BoxLoops box_loops, int tile_size);
/// Of `length` values that are consecutive in memory too.
TileColumns columns_of_dense_run(std::int64_t first, std::int64_t length, int tile_size);

}  // namespace kindling::detail
