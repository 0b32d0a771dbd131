// Finds the boxes of a numbered slab.

#include "job/slabs.hpp"

#include <algorithm>
#include <ranges>

#include "core/shape.hpp"
#include "distributed/partition.hpp"

namespace kindling::detail {

Shape box_of_chunks(const Shape& region, const Shape& chunk, std::int64_t most) {
  Shape chunks = region;
  for (std::size_t d = 0; d < region.size(); ++d) chunks[d] = ceil_div(region[d], chunk[d]);
  Shape extent = fitting_box(chunks, most / product(chunk));
  for (std::size_t d = 0; d < region.size(); ++d) extent[d] *= chunk[d];
  return extent;
}

Slabs Slabs::boxes(const Shape& sizes, const Shape& extent, const Shape& grid) {
  return {sizes, extent, product(extent), grid};
}

Shape Slabs::counts() const {
  if (extent_.empty()) return {ceil_div(product(sizes_), length_)};
  return Tiling(sizes_, extent_).counts();
}

std::int64_t Slabs::count() const { return product(counts()); }
std::int64_t Slabs::most_elements() const { return std::min(length_, product(sizes_)); }

Box Slabs::in_elements(Box tiles) const {
  for (std::size_t d = 0; d < sizes_.size(); ++d) {
    tiles.offset[d] *= extent_[d];
    tiles.extent[d] = std::min(tiles.extent[d] * extent_[d], sizes_[d] - tiles.offset[d]);
  }
  return tiles;
}

Shape Slabs::tile_of(std::int64_t index) const {
  const Shape all = counts();
  if (grid_.empty()) return unravel(index, all);
  // Each step narrows the block along one dimension, and counts from its first slab.
  Box block{all, all};
  for (std::size_t d = 0; d < all.size(); ++d) {
    const std::int64_t layer = product(block.extent) / all[d];
    const auto start_of = [&](std::int64_t place) { return share_start(all[d], grid_[d], place); };
    const auto places = std::views::iota(std::int64_t{1}, grid_[d] + 1);
    const std::int64_t next = *std::ranges::upper_bound(places, index / layer, {}, start_of);
    block.offset[d] = start_of(next - 1);
    block.extent[d] = start_of(next) - block.offset[d];
    index -= block.offset[d] * layer;
  }
  Shape tile = unravel(index, block.extent);
  for (std::size_t d = 0; d < all.size(); ++d) tile[d] += block.offset[d];
  return tile;
}

std::pair<std::int64_t, std::int64_t> Slabs::range_of_block(std::int64_t rank) const {
  if (grid_.empty()) return {0, rank == 0 ? count() : 0};
  Shape extent = counts();
  const Box block = block_of(extent, grid_, rank);
  if (product(block.extent) == 0) return {0, 0};
  std::int64_t first = 0;
  for (std::size_t d = 0; d < extent.size(); ++d) {
    first += block.offset[d] * (product(extent) / extent[d]);
    extent[d] = block.extent[d];
  }
  return {first, first + product(extent)};
}

std::vector<Box> Slabs::slab(std::int64_t index) const {
  if (extent_.empty()) return boxes_of_run(sizes_, index * length_, elements_in(index));
  return {in_elements({tile_of(index), Shape::filled(sizes_.size(), 1)})};
}

std::vector<Box> Slabs::slab_around(std::int64_t position) const {
  if (extent_.empty()) return slab(position / length_);
  Shape tile = unravel(position, sizes_);
  for (std::size_t d = 0; d < tile.size(); ++d) tile[d] /= extent_[d];
  return {in_elements({tile, Shape::filled(tile.size(), 1)})};
}

std::vector<Box> Slabs::boxes_of(std::int64_t first, std::int64_t end) const {
  if (sizes_.empty()) return {Box{}};
  std::vector<Box> boxes = boxes_of_run(counts(), first, end - first);
  for (Box& box : boxes) box = in_elements(box);
  return boxes;
}

std::int64_t Slabs::elements_in(std::int64_t index) const {
  if (extent_.empty()) return std::min(length_, product(sizes_) - index * length_);
  return product(slab(index)[0].extent);
}

std::int64_t Slabs::slabs_within(std::int64_t elements) const {
  const std::int64_t total = product(sizes_);
  if (elements >= total) return count();
  // A slab is counted if most of it lies within those elements.
  const std::int64_t typical = extent_.empty() ? most_elements() : ceil_div(total, count());
  return elements / typical + (elements % typical > typical / 2 ? 1 : 0);
}

}  // namespace kindling::detail
