// Cuts a traversal into runs, and has them made in place or in a panel.

#include "fill/runs.hpp"

#include <memory>

#include "base/system_memory.hpp"
#include "fill/scatter.hpp"

namespace kindling::detail {
namespace {

using Axis = Traversal::Axis;
constexpr int in_numbers = Traversal::in_numbers;
constexpr int in_memory = Traversal::in_memory;

/// Starting a run costs about as much as making this many elements.
constexpr std::int64_t run_overhead = 128;
/// The longest tile: runs that are cut at its multiples waste none of a tile's work.
constexpr std::int64_t tile_size = 1024;
/// Small enough for L2: 128 half tiles of float32, each with a cache line of padding.
constexpr std::int64_t panel_bytes = 128 * (2 * tile_size + 64);

/// Ascending runs cannot be cut, so a panel grows to hold a cache line's worth of them up to here.
constexpr std::int64_t longest_whole_run = 1 << 17;

const std::string& label() {
  static const std::string text = "kindling::fill_from_runs";
  return text;
}

struct alignas(64) CacheLine {
  std::byte bytes[64];
};

std::unique_ptr<CacheLine[]> new_panel(std::int64_t bytes) {
  return std::make_unique_for_overwrite<CacheLine[]>(ceil_div(bytes, sizeof(CacheLine)));
}

/// It is too large for the stack of an application's thread.
CacheLine* panel_of_thread() {
  thread_local const auto panel = new_panel(panel_bytes);
  return panel.get();
}

/// For runs that are consecutive in memory too.
void fill_directly(const Traversal& to, const Axis& run, Writing writing, RunMaker make) {
  const std::int64_t width = element_size(to.dtype);
  const std::int64_t total = to.walk.count() * run.size;
  const auto part = [&](std::int64_t begin, std::int64_t end) {
    end = std::min(end * tile_size, total);
    for (std::int64_t done = begin * tile_size; done < end;) {
      const auto at = to.walk.offsets(done / run.size);
      const std::int64_t column = done % run.size;
      const std::int64_t count = std::min(run.size - column, end - done);
      make(to.first + at.of[in_numbers] + column, count,
           to.data + (at.of[in_memory] + column) * width, writing.stores);
      done += count;
    }
  };
  writing.split(to.executor, label(), ceil_div(total, tile_size), total * width, part);
}

/// Makes several runs in cache, then scatters them so that whole cache lines are written.
void fill_through_panels(const Traversal& to, const Axis& run, const Axis& across, bool ascending,
                         Writing writing, RunMaker make) {
  const std::int64_t width = element_size(to.dtype);
  const bool keeps_whole = ascending && run.size <= longest_whole_run && across.size > 1 &&
                           across.stride[in_memory] < run.stride[in_memory];
  const std::int64_t columns = keeps_whole ? run.size : std::min(run.size, tile_size);
  // Runs that lie close together by number are made as one, with what is between them.
  const bool joined = run.size == columns && across.size > 1 &&
                      across.stride[in_numbers] <= columns + run_overhead &&
                      across.stride[in_numbers] < tile_size;
  const std::int64_t pitch = joined ? across.stride[in_numbers] : columns + 64 / width;
  std::int64_t rows = panel_bytes / (pitch * width);
  if (rows > 16) rows -= rows % 16;
  if (keeps_whole) rows = std::min(std::max(rows, 64 / width), across.size);
  if (ascending && columns < run.size) rows = 1;
  const std::int64_t row_panels = ceil_div(across.size, rows);
  const std::int64_t column_panels = ceil_div(run.size, columns);

  const std::int64_t bytes = to.walk.count() * across.size * run.size * width;

  const auto part = [&](std::int64_t begin, std::int64_t end) {
    std::unique_ptr<CacheLine[]> large;
    if (rows * pitch * width > panel_bytes) large = new_panel(rows * pitch * width);
    auto* panel = reinterpret_cast<std::byte*>(large ? large.get() : panel_of_thread());
    for (std::int64_t item = begin; item < end; ++item) {
      const std::int64_t column = item % column_panels * columns;
      const std::int64_t row = item / column_panels % row_panels * rows;
      auto at = to.walk.offsets(item / column_panels / row_panels);
      for (int a = 0; a < 2; ++a) at.of[a] += row * across.stride[a] + column * run.stride[a];
      const Scatter scatter{panel,
                            pitch,
                            to.data + at.of[in_memory] * width,
                            across.stride[in_memory],
                            run.stride[in_memory],
                            std::min(rows, across.size - row),
                            std::min(columns, run.size - column),
                            bytes > last_cache_bytes() / 2};
      const std::int64_t first = to.first + at.of[in_numbers];
      if (joined) make(first, (scatter.rows - 1) * pitch + columns, panel, Stores::cached);
      for (std::int64_t r = 0; !joined && r < scatter.rows; ++r) {
        make(first + r * across.stride[in_numbers], scatter.columns, panel + r * pitch * width,
             Stores::cached);
      }
      scatter_panel(scatter, width);
    }
  };
  writing.split(to.executor, label(), to.walk.count() * row_panels * column_panels, bytes, part);
}

}  // namespace

void fill_from_runs(Traversal traversal, RunOrder order, RunMaker make) {
  const bool ascending = order == RunOrder::ascending;
  Writing writing =
      Writing::into(traversal.data, traversal.walk.count() * element_size(traversal.dtype));
  if (order != RunOrder::any && writing.sharing == Sharing::balanced)
    writing.sharing = Sharing::in_long_pieces;
  const Axis run = traversal.take_run();
  const auto next = traversal.walk.last_axis();
  const bool crowded = next && traversal.walk.axes[*next].stride[in_numbers] <= run_overhead;
  if (run.stride[in_memory] == 1 && !crowded) return fill_directly(traversal, run, writing, make);

  const auto faster = traversal.axis_faster_than(run);
  const bool transpose = faster && !ascending && !(crowded && run.size < 16);
  const Axis across = traversal.walk.take(transpose ? faster : next);
  fill_through_panels(traversal, run, across, ascending, writing, make);
}

}  // namespace kindling::detail
