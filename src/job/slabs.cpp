// Finds the boxes of a numbered slab.

#include "job/slabs.hpp"

#include "tensor/strides.hpp"

namespace kindling::detail {

Shape fitting_box(const Shape& sizes, std::int64_t most) {
  Shape extent = sizes;
  for (std::size_t d = sizes.size(); d-- > 0;) {
    const std::int64_t size = std::max<std::int64_t>(sizes[d], 1);
    extent[d] = ceil_div(size, ceil_div(size, std::max<std::int64_t>(most, 1)));
    most = extent[d] == size ? most / size : 1;
  }
  return extent;
}

Shape fitting_box(const Shape& sizes, const Shape& strides, std::int64_t most) {
  const Shape order = memory_order(strides);
  Shape ordered;
  for (const std::int64_t d : order) ordered.push_back(sizes[d]);
  const Shape fitted = fitting_box(ordered, most);
  Shape extent = sizes;
  for (std::size_t i = 0; i < order.size(); ++i) extent[order[i]] = fitted[i];
  return extent;
}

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
  Shape counts = sizes_;
  for (std::size_t d = 0; d < counts.size(); ++d) counts[d] = ceil_div(sizes_[d], extent_[d]);
  return counts;
}

std::int64_t Slabs::count() const { return product(counts()); }
std::int64_t Slabs::most_elements() const { return std::min(length_, product(sizes_)); }

std::vector<Box> Slabs::slab(std::int64_t index) const {
  if (sizes_.empty()) return {Box{}};
  if (!extent_.empty()) {
    Box box{unravel(index, counts()), extent_};
    for (std::size_t d = 0; d < extent_.size(); ++d) {
      box.offset[d] *= extent_[d];
      box.extent[d] = std::min(extent_[d], sizes_[d] - box.offset[d]);
    }
    return {box};
  }
  // A run is the rest of a row, the rest of a plane, and so on up; then the same downward.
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
  // A slab goes to the side that has most of it.
  const std::int64_t typical = extent_.empty() ? most_elements() : ceil_div(total, count());
  return elements / typical + (elements % typical > typical / 2 ? 1 : 0);
}

}  // namespace kindling::detail
