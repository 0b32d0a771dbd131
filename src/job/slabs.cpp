// Finds the boxes of a numbered slab.

#include "job/slabs.hpp"

#include "core/shape.hpp"

namespace kindling::detail {

Shape box_of_chunks(const Shape& region, const Shape& chunk, std::int64_t most) {
  Shape chunks = region;
  for (std::size_t d = 0; d < region.size(); ++d) chunks[d] = ceil_div(region[d], chunk[d]);
  Shape extent = fitting_box(chunks, most / product(chunk));
  for (std::size_t d = 0; d < region.size(); ++d) extent[d] *= chunk[d];
  return extent;
}

Slabs Slabs::boxes(const Shape& sizes, const Shape& extent) {
  return {sizes, extent, product(extent)};
}

Shape Slabs::counts() const {
  if (extent_.empty()) return {ceil_div(product(sizes_), length_)};
  return Tiling(sizes_, extent_).counts();
}

std::int64_t Slabs::count() const { return product(counts()); }
std::int64_t Slabs::most_elements() const { return std::min(length_, product(sizes_)); }

std::vector<Box> Slabs::slab(std::int64_t index) const {
  if (sizes_.empty()) return {Box{}};
  if (!extent_.empty()) return {Tiling(sizes_, extent_).tile(index)};
  // A run is the rest of a row, then the rest of a plane, and so on, followed by whole planes,
  // whole rows and the start of a row.
  const Shape strides = row_major_strides(sizes_);
  std::vector<Box> pieces;
  std::int64_t position = index * length_;
  for (std::int64_t left = std::min(length_, product(sizes_) - position); left > 0;) {
    Box box{unravel(position, sizes_), sizes_};
    std::size_t d = 0;
    for (; position % strides[d] != 0 || left < strides[d]; ++d) box.extent[d] = 1;
    box.extent[d] = std::min(sizes_[d] - box.offset[d], left / strides[d]);
    position += box.extent[d] * strides[d];
    left -= box.extent[d] * strides[d];
    pieces.push_back(std::move(box));
  }
  return pieces;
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
