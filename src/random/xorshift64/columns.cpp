// Chooses the runs of a box, and the order of its columns.

#include "random/xorshift64/columns.hpp"

#include <kindling/random/detail/element.hpp>

namespace kindling::detail {
namespace {

constexpr int in_numbers = BoxLoops::in_numbers;
constexpr int in_memory = BoxLoops::in_memory;
constexpr std::int64_t short_row = 256;
constexpr int short_rows_per_item = 9;

BoxLoops::Axis in_reals(BoxLoops::Axis axis, std::int64_t parts) {
  for (std::int64_t& stride : axis.stride) stride *= parts;
  return axis;
}

void add_column_axes(TileColumns& columns, int tile_size) {
  columns.items.add_axis(std::min<std::int64_t>(columns.length, tile_lanes),
                         {1, columns.stride, 1, 0});
  columns.items.add_axis(ceil_div(columns.length, tile_size),
                         {tile_size, tile_size * columns.stride, tile_size, 0});
}

/// A run that is too short to reach every lane is continued into the next axes, as long as the
/// numbers stay consecutive.
void take_long_run(TileColumns& columns, BoxLoops& box_loops, const BoxLoops::Axis& run,
                   std::int64_t parts) {
  columns.length = run.size * parts;
  columns.stride = parts == 1 || run.stride[in_memory] == 1 ? run.stride[in_memory] : 0;
  columns.places.add_axis(parts, {1});
  columns.places.add_axis(run.size, {run.stride[in_memory] * parts});
  for (LoopNest<2>& nest = box_loops.nest; columns.length < tile_lanes && nest.rank > 0;) {
    if (nest.axes[nest.rank - 1].stride[in_numbers] * parts != columns.length) return;
    const BoxLoops::Axis next = in_reals(nest.take_last(), parts);
    columns.places.add_axis(next.size, {next.stride[in_memory]});
    columns.length *= next.size;
    columns.stride = 0;
  }
}

}  // namespace

TileColumns columns_of(BoxLoops box_loops, int tile_size) {
  const std::int64_t parts = is_complex(box_loops.dtype) ? 2 : 1;
  LoopNest<2>& nest = box_loops.nest;
  TileColumns columns{};
  columns.first = box_loops.first * parts;
  columns.values = nest.count() * parts;
  const auto add_outer = [&](const BoxLoops::Axis& axis) {
    columns.items.add_axis(axis.size,
                           {axis.stride[in_numbers] * parts, axis.stride[in_memory] * parts, 0, 0});
  };
  const BoxLoops::Axis run = box_loops.take_run();
  take_long_run(columns, box_loops, run, parts);
  // In a transposed layout, neighbouring threads store together if they take neighbouring runs.
  add_outer(nest.take(box_loops.axis_faster_than(run)));
  add_column_axes(columns, tile_size);

  const BoxLoops::Axis rows = columns.rows = in_reals(nest.take_last(), parts);
  const int each = columns.rows_per_item = columns.length < short_row ? short_rows_per_item : 1;
  columns.items.add_axis(ceil_div(rows.size, each),
                         {each * rows.stride[in_numbers], each * rows.stride[in_memory], 0, each});
  while (nest.rank > 0) add_outer(nest.take_last());
  return columns;
}

TileColumns columns_of_dense_run(std::int64_t first, std::int64_t length, int tile_size) {
  TileColumns columns{{}, first, length, {1, {}}, 1, 1, {}, length};
  add_column_axes(columns, tile_size);
  return columns;
}

}  // namespace kindling::detail
