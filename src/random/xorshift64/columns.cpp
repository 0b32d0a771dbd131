// Chooses the runs of a traversal, and the order of its strands.

#include "random/xorshift64/columns.hpp"

#include <kindling/random/detail/element.hpp>

namespace kindling::detail {
namespace {

constexpr int in_numbers = Traversal::in_numbers;
constexpr int in_memory = Traversal::in_memory;
constexpr std::int64_t short_row = 256;
constexpr int short_rows_an_item = 9;

Traversal::Axis in_reals(Traversal::Axis axis, std::int64_t parts) {
  for (std::int64_t& stride : axis.stride) stride *= parts;
  return axis;
}

void add_strand_axes(Strands& strands, int tile_size) {
  strands.items.add_axis(std::min<std::int64_t>(strands.length, tile_lanes),
                         {1, strands.stride, 1, 0});
  strands.items.add_axis(ceil_div(strands.length, tile_size),
                         {tile_size, tile_size * strands.stride, tile_size, 0});
}

/// A run too short to reach every lane goes on into the next axes, while its numbers do.
void take_long_run(Strands& strands, Traversal& traversal, const Traversal::Axis& run,
                   std::int64_t parts) {
  strands.length = run.size * parts;
  strands.stride = parts == 1 || run.stride[in_memory] == 1 ? run.stride[in_memory] : 0;
  strands.places.add_axis(parts, {1});
  strands.places.add_axis(run.size, {run.stride[in_memory] * parts});
  for (Walk<2>& walk = traversal.walk; strands.length < tile_lanes && walk.rank > 0;) {
    if (walk.axes[walk.rank - 1].stride[in_numbers] * parts != strands.length) return;
    const Traversal::Axis next = in_reals(walk.take_last(), parts);
    strands.places.add_axis(next.size, {next.stride[in_memory]});
    strands.length *= next.size;
    strands.stride = 0;
  }
}

}  // namespace

Strands strands_of(Traversal traversal, int tile_size) {
  const std::int64_t parts = is_complex(traversal.dtype) ? 2 : 1;
  Walk<2>& walk = traversal.walk;
  Strands strands{};
  strands.first = traversal.first * parts;
  strands.values = walk.count() * parts;
  const auto add_outer = [&](const Traversal::Axis& axis) {
    strands.items.add_axis(axis.size,
                           {axis.stride[in_numbers] * parts, axis.stride[in_memory] * parts, 0, 0});
  };
  const Traversal::Axis run = traversal.take_run();
  take_long_run(strands, traversal, run, parts);
  // In a transposed layout, neighbouring threads store together if they take neighbouring runs.
  add_outer(walk.take(traversal.axis_faster_than(run)));
  add_strand_axes(strands, tile_size);

  const Traversal::Axis rows = strands.rows = in_reals(walk.take_last(), parts);
  const int each = strands.rows_an_item = strands.length < short_row ? short_rows_an_item : 1;
  strands.items.add_axis(ceil_div(rows.size, each),
                         {each * rows.stride[in_numbers], each * rows.stride[in_memory], 0, each});
  while (walk.rank > 0) add_outer(walk.take_last());
  return strands;
}

Strands strands_of_dense_run(std::int64_t first, std::int64_t length, int tile_size) {
  Strands strands{{}, first, length, {1, {}}, 1, 1, {}, length};
  add_strand_axes(strands, tile_size);
  return strands;
}

}  // namespace kindling::detail
