// Chooses a thick extent, and numbers the tiles of one.

#include "fill/tiling.hpp"

#include "tensor/strides.hpp"

namespace kindling::detail {

Shape thick_box(const Shape& sizes, std::int64_t most, std::int64_t thickness) {
  Shape extent = Shape::filled(sizes.size(), 1);
  const auto grow = [&](std::size_t d, std::int64_t limit) {
    const std::int64_t room = std::max<std::int64_t>(most / (product(extent) / extent[d]), 1);
    extent[d] = std::max(extent[d], std::min({sizes[d], limit, room}));
  };
  for (std::int64_t side = 2; side <= thickness; side *= 2) {
    for (std::size_t d = sizes.size(); d-- > 0;) grow(d, side);
  }
  for (std::size_t d = sizes.size(); d-- > 0;) {
    grow(d, INT64_MAX);
    if (sizes[d] > 0) extent[d] = ceil_div(sizes[d], ceil_div(sizes[d], extent[d]));
  }
  return extent;
}

Tiling::Tiling(const Shape& sizes, const Shape& extent) : sizes_(sizes), extent_(extent) {
  for (std::size_t d = 0; d < sizes.size(); ++d) counts_.push_back(ceil_div(sizes[d], extent[d]));
}

std::int64_t Tiling::count() const { return product(counts_); }

Box Tiling::tile(std::int64_t index) const {
  Box box{unravel(index, counts_), extent_};
  for (std::size_t d = 0; d < sizes_.size(); ++d) {
    box.offset[d] *= extent_[d];
    box.extent[d] = std::min(extent_[d], sizes_[d] - box.offset[d]);
  }
  return box;
}

}  // namespace kindling::detail
