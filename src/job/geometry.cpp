// Chooses the shapes of chunks and slabs, and keeps that choice as text for the journal.

#include "job/geometry.hpp"

#include <unistd.h>

#include <bit>

#include "core/box.hpp"
#include "core/error.hpp"
#include "core/shape.hpp"
#include "distributed/partition.hpp"
#include "factories/recipe.hpp"

namespace kindling::detail {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;

/// Slabs are kept small enough that a small job still divides evenly among the ranks, but no
/// smaller than is worth a write.
std::int64_t usual_slab_bytes(const Contents& contents, std::int64_t ranks, std::int64_t best_bytes,
                              bool discard) {
  double total = 0;
  for (const Entry& entry : contents.entries)
    total += entry.constant() ? 0 : static_cast<double>(entry.bytes());
  const double most = static_cast<double>(best_bytes);
  const double even = total == 0 ? most : total / 16 / static_cast<double>(ranks);
  return static_cast<std::int64_t>(std::bit_floor(
      static_cast<std::uint64_t>(std::clamp(even, discard ? 16.0 : 256.0 * 1024, most))));
}

std::int64_t best_slab_bytes(const Contents& contents, const WriteOptions& options,
                             int host_threads, bool discard) {
  constexpr std::int64_t most_for_host = 16 * mebibyte;
  // On a CPU, a slab is about what the threads' L2 caches hold.
  if (!options.device.value_or(get_default_device()).is_gpu())
    return std::min(host_threads * mebibyte, discard ? most_for_host : most_for_host / 2);
  const bool reaches_host =
      !discard || std::ranges::any_of(contents.entries, [](const Entry& entry) {
        return entry.recipe && entry.recipe->plan().traits().needs_host;
      });
  // A GPU makes a smaller slab in less time than launching its kernels takes.
  return reaches_host ? most_for_host : 256 * mebibyte;
}

bool wants_thick_boxes(const Entry& entry) {
  return entry.recipe && entry.sizes.size() > 1 && entry.recipe->plan().traits().reaches_neighbours;
}

/// The strides in whose order an entry's values come, if that is not row-major.
const Shape* order_of_values(const Entry& entry) {
  if (!entry.recipe) return nullptr;
  const Plan& plan = entry.recipe->plan();
  return plan.traits().follows_memory_order && !plan.contiguous ? &plan.strides : nullptr;
}

/// Gives such an entry boxes that have no gaps in that order. They grow from `least_bytes` toward
/// `most_bytes`, until their pieces of a contiguous dataset are long enough to write well.
Shape reordered_box(const Entry& entry, const Shape& block, std::int64_t least_bytes,
                    std::int64_t most_bytes) {
  constexpr std::int64_t long_piece = 64 << 10;
  const std::int64_t width = element_size(entry.dtype);
  for (std::int64_t bytes = least_bytes;; bytes *= 2) {
    const Shape extent = fitting_box(block, *order_of_values(entry), bytes / width);
    std::int64_t piece = width;
    for (std::size_t d = extent.size(); d-- > 0;) {
      piece *= extent[d];
      if (extent[d] < entry.sizes[d]) break;
    }
    if (piece >= long_piece || 2 * bytes > most_bytes) return extent;
  }
}

/// A job's grid for a tensor of this many dimensions: padded with ones, or folded into the last.
Shape grid_for(const Shape& grid, std::size_t dimensions) {
  Shape fitted = Shape::filled(dimensions, 1);
  for (std::size_t d = 0; d < grid.size() && dimensions > 0; ++d)
    fitted[std::min(d, dimensions - 1)] *= grid[d];
  return fitted;
}

Shape first_block(const Shape& sizes, const Shape& job_grid) {
  return block_of(sizes, grid_for(job_grid, sizes.size()), 0).extent;
}

}  // namespace

void write_shape(std::ostream& text, const Shape& shape) {
  text << ' ' << shape.size();
  for (const std::int64_t value : shape) text << ' ' << value;
}

Shape read_shape(std::istream& text) {
  Shape shape;
  std::size_t count = 0;
  std::int64_t value = 0;
  for (text >> count; shape.size() < count && text >> value;) shape.push_back(value);
  return shape;
}

std::int64_t page_size(const Communicator& communicator) {
  return communicator.reduced<std::int64_t>(sysconf(_SC_PAGESIZE), MPI_MAX);
}

Shape cheap_box(const Entry& entry, const Shape& block, std::int64_t bytes) {
  const std::int64_t most = bytes / element_size(entry.dtype);
  if (const Shape* order = order_of_values(entry)) return fitting_box(block, *order, most);
  return wants_thick_boxes(entry) ? thick_box(block, most) : fitting_box(block, most);
}

void Geometry::allow_larger_slabs(const Contents& contents) {
  if (std::ranges::any_of(contents.entries, wants_thick_boxes))
    reordered_slab_bytes = 16 * mebibyte;
  if (std::ranges::any_of(contents.entries, order_of_values)) reordered_slab_bytes = 32 * mebibyte;
}

Geometry Geometry::choose(const Contents& contents, const WriteOptions& options,
                          const Communicator& communicator, std::int64_t ranks, int host_threads,
                          bool discard) {
  const auto best_bytes =
      communicator.reduced(best_slab_bytes(contents, options, host_threads, discard), MPI_MAX);
  check_options(options);
  if (!options.grid.empty()) require_grid_of("grid", options.grid, ranks);
  Geometry geometry{options.slab_bytes != 0
                        ? options.slab_bytes
                        : usual_slab_bytes(contents, ranks, best_bytes, discard),
                    is_collective(options) || !options.grid.empty(),
                    options.write_constants,
                    options.compression,
                    options.chunked,
                    options.chunks,
                    options.grid};
  geometry.alignment = options.alignment;
  geometry.is_numbered_by_block = true;
  geometry.allow_larger_slabs(contents);
  if (geometry.reordered_slab_bytes > 0 && options.slab_bytes != 0)
    geometry.reordered_slab_bytes = options.slab_bytes;
  for (const Entry& entry : contents.entries) {
    const Shape chunk = geometry.storage_of(entry).chunk;
    if (product(chunk) > largest_slab / element_size(entry.dtype))
      fail("chunks", "expected at most 1 GiB, got ", chunk, " of ", entry.dtype);
  }
  return geometry;
}

void require_use_of_chunks(const Contents& contents, const Geometry& geometry) {
  const auto has_them = [&](const Entry& entry) {
    return geometry.storage_of(entry).chunk.size() == geometry.chunks.size();
  };
  if (geometry.chunks.empty() || std::ranges::any_of(contents.entries, has_them)) return;
  fail("chunks", geometry.chunks, " suits no tensor: none that takes space in the file has ",
       geometry.chunks.size(), geometry.chunks.size() == 1 ? " dimension" : " dimensions");
}

std::string Geometry::to_text() const {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << slab_bytes << ' ' << boxes << ' ' << write_constants << ' ' << compression << ' '
       << chunked.has_value() << ' ' << chunked.value_or(false);
  write_shape(text, chunks);
  write_shape(text, grid);
  text << ' ' << reordered_slab_bytes << ' ' << alignment << ' ' << page_bytes << ' '
       << is_numbered_by_block << ' ' << files;
  return text.str();
}

std::optional<Geometry> Geometry::from_text(const std::string& text) {
  std::istringstream words(text);
  words.imbue(std::locale::classic());
  Geometry geometry;
  bool chunked[2] = {};
  words >> geometry.slab_bytes >> geometry.boxes >> geometry.write_constants >>
      geometry.compression >> chunked[0] >> chunked[1];
  if (chunked[0]) geometry.chunked = chunked[1];
  geometry.chunks = read_shape(words);
  geometry.grid = read_shape(words);
  if (!words) return std::nullopt;
  words >> geometry.reordered_slab_bytes >> geometry.alignment >> geometry.page_bytes >>
      geometry.is_numbered_by_block >> geometry.files;
  return geometry;
}

DatasetStorage Geometry::storage_of(const Entry& entry) const {
  if (entry.constant() && !write_constants) return {.as_fill_value = true};
  if (entry.sizes.empty() || entry.bytes() == 0) return {};
  // An application's own values need not lie in whole chunks, so they cannot be compressed.
  DatasetStorage storage{.compression = entry.recipe ? compression : 0};
  const Shape block = first_block(entry.sizes, grid);
  const bool has_short_runs = !std::equal(block.begin() + 1, block.end(), entry.sizes.begin() + 1);
  if (chunks.size() == entry.sizes.size()) {
    storage.chunk = chunks;
    for (std::size_t d = 0; d < chunks.size(); ++d)
      storage.chunk[d] = std::min(chunks[d], entry.sizes[d]);
  } else if (chunked.value_or(has_short_runs || storage.compression > 0)) {
    storage.chunk = reordered_slab_bytes > 0
                        ? cheap_box(entry, block, mebibyte)
                        : fitting_box(block, mebibyte / element_size(entry.dtype));
  }
  return storage;
}

std::int64_t Geometry::chunk_alignment(const Entry& entry) const {
  const std::int64_t bytes = product(storage_of(entry).chunk) * element_size(entry.dtype);
  if (bytes >= alignment) return alignment;
  // At a cost of under 2%, these can then be written past the page cache.
  return bytes >= 256 << 10 ? 4096 : 1;
}

std::int64_t Geometry::chunk_stride(const Entry& entry) const {
  return round_up(product(storage_of(entry).chunk) * element_size(entry.dtype),
                  chunk_alignment(entry));
}

Slabs Geometry::slabs_of(const Entry& entry, const Shape& chunk) const {
  const std::int64_t most = slab_bytes / element_size(entry.dtype);
  const Shape block = first_block(entry.sizes, grid);
  const auto in_boxes = [&](const Shape& extent) {
    const bool has_blocks = is_numbered_by_block && !grid.empty();
    return Slabs::boxes(entry.sizes, extent, has_blocks ? grid_for(grid, extent.size()) : Shape());
  };
  // HDF5 keeps kilobytes for each chunk that a write touches.
  if (!chunk.empty())
    return in_boxes(box_of_chunks(block, chunk, std::min(most, product(chunk) * 1024)));
  if (reordered_slab_bytes > 0 && order_of_values(entry) != nullptr)
    return in_boxes(reordered_box(entry, block, slab_bytes, reordered_slab_bytes));
  if (wants_thick_boxes(entry)) {
    // The box is large enough that its pieces of the file are still long.
    const std::int64_t bytes = std::min(8 * slab_bytes, std::max(reordered_slab_bytes, slab_bytes));
    return in_boxes(thick_box(block, bytes / element_size(entry.dtype)));
  }
  return boxes ? in_boxes(fitting_box(block, most)) : Slabs::runs(entry.sizes, most);
}

}  // namespace kindling::detail
