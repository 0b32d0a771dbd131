#include "io/schedule.hpp"

#include <bit>

#include "core/fail.hpp"
#include "core/strides.hpp"
#include "distributed/grid.hpp"

namespace kindling::detail {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;
constexpr std::int64_t largest_slab = 1024 * mebibyte;  // MPI-IO counts bytes in an int

}  // namespace

void check_options(const hdf5::WriteOptions& options) {
  if (options.force && options.resume)
    throw Error("force and resume contradict each other: one discards what the other continues");
  if (options.compression < 0 || options.compression > 9)
    fail("compression", "expected a level from 0 to 9, got ", options.compression);
  if (options.slab_bytes != 0 && (options.slab_bytes < 16 || options.slab_bytes > largest_slab)) {
    fail("slab size", "expected 16 bytes to 1 GiB, got ", options.slab_bytes, " bytes");
  }
  if (options.alignment < 1 || options.alignment > largest_slab)
    fail("alignment", "expected 1 byte to 1 GiB, got ", options.alignment, " bytes");
  if (options.chunked == false && (options.compression > 0 || !options.chunks.empty())) {
    fail("chunks", "compression and a chunk shape need chunks, which are turned off");
  }
  if (checked_numel("chunks", options.chunks) == 0)
    fail("chunks", "expected sizes above 0, got ", options.chunks);
  if (options.grid.size() > max_rank) fail("grid", "expected at most ", max_rank, " entries");
}

namespace {

/// About what a thread's L2 cache holds, but small enough that a small job still divides evenly.
std::int64_t usual_slab_bytes(const Contents& contents, std::int64_t ranks, int threads) {
  double total = 0;
  for (const Entry& entry : contents.entries)
    total += entry.is_constant() ? 0 : static_cast<double>(entry.bytes());
  const double most = std::min(threads, 16) * static_cast<double>(mebibyte);
  const double even = total == 0 ? most : total / 16 / static_cast<double>(ranks);
  return static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(std::clamp(even, 16.0, most))));
}

Shape largest_block(const Shape& sizes, const Shape& job_grid) {
  return block_of(sizes, grid_for(job_grid, sizes.size()), 0).extent;
}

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

}  // namespace

Shape grid_for(const Shape& grid, std::size_t dimensions) {
  Shape fitted = Shape::filled(dimensions, 1);
  for (std::size_t d = 0; d < grid.size() && dimensions > 0; ++d)
    fitted[std::min(d, dimensions - 1)] *= grid[d];
  return fitted;
}

Geometry Geometry::choose(const Contents& contents, const hdf5::WriteOptions& options,
                          std::int64_t ranks, int threads) {
  check_options(options);
  if (!options.grid.empty()) require_grid_of("grid", options.grid, ranks);
  Geometry geometry{
      options.slab_bytes != 0 ? options.slab_bytes : usual_slab_bytes(contents, ranks, threads),
      is_collective(options) || !options.grid.empty(),
      options.write_constants,
      options.compression,
      options.chunked,
      options.chunks,
      options.grid};
  for (const Entry& entry : contents.entries) {
    const Shape chunk = geometry.storing_of(entry).chunk;
    if (product(chunk) > largest_slab / element_size(entry.dtype))
      fail("chunks", "expected at most 1 GiB, got ", chunk, " of ", entry.dtype);
  }
  return geometry;
}

std::string Geometry::to_text() const {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << slab_bytes << ' ' << boxes << ' ' << write_constants << ' ' << compression << ' '
       << chunked.has_value() << ' ' << chunked.value_or(false);
  write_shape(text, chunks);
  write_shape(text, grid);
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
  return words ? std::optional(geometry) : std::nullopt;
}

Storing Geometry::storing_of(const Entry& entry) const {
  if (entry.is_constant() && !write_constants) return {.as_fill_value = true};
  if (entry.sizes.empty() || entry.bytes() == 0) return {};
  // An application's own values are written independently, which HDF5 cannot compress.
  Storing storing{.compression = entry.recipe ? compression : 0};
  const Shape block = largest_block(entry.sizes, grid);
  const bool has_short_runs = !std::equal(block.begin() + 1, block.end(), entry.sizes.begin() + 1);
  if (chunks.size() == entry.sizes.size()) {
    storing.chunk = chunks;
    for (std::size_t d = 0; d < chunks.size(); ++d)
      storing.chunk[d] = std::min(chunks[d], entry.sizes[d]);
  } else if (chunked.value_or(has_short_runs || storing.compression > 0)) {
    storing.chunk = fitting_tile(block, mebibyte / element_size(entry.dtype));
  }
  return storing;
}

Tiling Geometry::tiling_of(const Entry& entry) const {
  const std::int64_t most = slab_bytes / element_size(entry.dtype);
  const Shape chunk = storing_of(entry).chunk;
  if (chunk.empty() && !boxes) return Tiling::runs(entry.sizes, most);
  const Shape block = largest_block(entry.sizes, grid);
  if (chunk.empty()) return Tiling::boxes(entry.sizes, fitting_tile(block, most));
  // HDF5 keeps kilobytes for each chunk that a write touches.
  return Tiling::boxes(entry.sizes,
                       tile_of_chunks(block, chunk, std::min(most, product(chunk) * 1024)));
}

void Schedule::add(std::size_t entry, const Shape& sizes, DType dtype, const Tiling& tiling) {
  const std::int64_t bytes = product(sizes) * element_size(dtype);
  if (bytes == 0) return;
  tasks_.push_back({entry, element_size(dtype), bytes, tiling, slabs_, bytes_});
  if (__builtin_add_overflow(bytes_, bytes, &bytes_))
    throw Error("the tensors come to more than 2^63 bytes");
  slabs_ += tiling.count();
}

std::int64_t Schedule::largest_slab_bytes() const {
  std::int64_t largest = 0;
  for (const Task& task : tasks_)
    largest = std::max(largest, task.tiling.most_elements() * task.element_bytes);
  return largest;
}

std::int64_t Schedule::bytes_in(const Slab& slab) const {
  return tasks_[slab.task].tiling.elements_in(slab.index) * tasks_[slab.task].element_bytes;
}

Schedule schedule_of(const Contents& contents, const Geometry& geometry) {
  Schedule schedule;
  for (std::size_t e = 0; e < contents.entries.size(); ++e) {
    const Entry& entry = contents.entries[e];
    if (!entry.recipe || entry.bytes() == 0 || geometry.storing_of(entry).as_fill_value) continue;
    schedule.add(e, entry.sizes, entry.dtype, geometry.tiling_of(entry));
  }
  return schedule;
}

void Share::add(std::size_t task, const Shape& counts, const Box& box) {
  if (product(box.extent) > 0) portions_.push_back({task, counts, box});
}

Share Share::of_bytes(const Schedule& schedule, std::int64_t begin, std::int64_t end) {
  Share share;
  for (std::size_t t = 0; t < schedule.tasks().size(); ++t) {
    const Task& task = schedule.tasks()[t];
    const auto slabs_before = [&](std::int64_t byte) {
      return task.tiling.slabs_within(std::max<std::int64_t>(byte - task.first_byte, 0) /
                                      task.element_bytes);
    };
    share.add(t, {task.tiling.count()},
              {{slabs_before(begin)}, {slabs_before(end) - slabs_before(begin)}});
  }
  return share;
}

Share Share::even(const Schedule& schedule, std::int64_t rank, std::int64_t ranks) {
  return of_bytes(schedule, share_start(schedule.bytes(), ranks, rank),
                  share_start(schedule.bytes(), ranks, rank + 1));
}

Share Share::of_each_tensor(const Schedule& schedule, std::int64_t rank, std::int64_t ranks) {
  Share share;
  for (std::size_t t = 0; t < schedule.tasks().size(); ++t) {
    const Task& task = schedule.tasks()[t];
    const Shape count{task.tiling.count()};
    // Turning the order keeps the first ranks from taking every odd slab.
    share.add(t, count, block_of(count, {ranks}, (rank + ranks - task.first_slab % ranks) % ranks));
  }
  return share;
}

Share Share::block(const Schedule& schedule, std::int64_t rank, const Shape& grid) {
  Share share;
  for (std::size_t t = 0; t < schedule.tasks().size(); ++t) {
    const Shape counts = schedule.tasks()[t].tiling.counts();
    share.add(t, counts, block_of(counts, grid_for(grid, counts.size()), rank));
  }
  return share;
}

std::optional<Slab> Share::next() {
  if (current_ == portions_.size()) return std::nullopt;
  const Portion& portion = portions_[current_];
  const Shape strides = row_major_strides(portion.counts);
  const Slab slab{portion.task, dot(portion.box.offset, strides) +
                                    dot(unravel(taken_, portion.box.extent), strides)};
  if (++taken_ == product(portion.box.extent)) {
    ++current_;
    taken_ = 0;
  }
  return slab;
}

Share share_for(const Schedule& schedule, const hdf5::WriteOptions& options, std::int64_t rank,
                std::int64_t ranks) {
  if (!options.grid.empty()) return Share::block(schedule, rank, options.grid);
  return is_collective(options) ? Share::of_each_tensor(schedule, rank, ranks)
                                : Share::even(schedule, rank, ranks);
}

}  // namespace kindling::detail
