// Checks and cuts boxes.

#include "core/box.hpp"

#include "core/error.hpp"
#include "core/shape.hpp"

namespace kindling::detail {
namespace {

void cut_from(std::size_t dim, const Shape& sizes, Box piece, Shape start, PieceVisitor visit) {
  if (dim == sizes.size()) return visit(piece, start);
  const std::int64_t extent = piece.extent[dim];
  piece.offset[dim] %= sizes[dim];
  if (piece.offset[dim] < 0) piece.offset[dim] += sizes[dim];
  for (; start[dim] < extent; start[dim] += piece.extent[dim], piece.offset[dim] = 0) {
    piece.extent[dim] = std::min(extent - start[dim], sizes[dim] - piece.offset[dim]);
    cut_from(dim + 1, sizes, piece, start, visit);
  }
}

}  // namespace

void check_box(std::string_view function, const Shape& sizes, const Box& box) {
  if (box.extent.size() != sizes.size() ||
      (!box.offset.empty() && box.offset.size() != sizes.size())) {
    fail(function, "expected a box of ", sizes.size(), " dimensions, got offset ", box.offset,
         " and extent ", box.extent);
  }
  checked_numel(function, box.extent);
  std::uint64_t wraps = 0;
  for (const std::int64_t dim : box.periodic)
    wraps |= std::uint64_t{1} << wrap_dim(function, dim, sizes.size());
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    const std::int64_t offset = box.offset.empty() ? 0 : box.offset[d];
    if ((wraps >> d & 1) != 0 && sizes[d] > 0) continue;
    if (offset < 0 || offset > sizes[d] - box.extent[d]) {
      fail(function, "the box with offset ", box.offset, " and extent ", box.extent,
           " leaves size ", sizes, " in dimension ", d, ", which is not periodic");
    }
  }
}

void for_each_piece(const Shape& sizes, const Box& box, PieceVisitor visit) {
  const Shape origin = Shape::filled(sizes.size(), 0);
  const Box whole{box.offset.empty() ? origin : box.offset, box.extent};
  if (box.periodic.empty()) return visit(whole, origin);
  cut_from(0, sizes, whole, origin, visit);
}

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

// A run is the rest of a row, then the rest of a plane, and so on, followed by whole planes, whole
// rows and the start of a row.
std::vector<Box> boxes_of_run(const Shape& sizes, std::int64_t first, std::int64_t count) {
  if (sizes.empty()) return {Box{}};
  const Shape strides = row_major_strides(sizes);
  std::vector<Box> boxes;
  while (count > 0) {
    Box box{unravel(first, sizes), sizes};
    std::size_t d = 0;
    for (; first % strides[d] != 0 || count < strides[d]; ++d) box.extent[d] = 1;
    box.extent[d] = std::min(sizes[d] - box.offset[d], count / strides[d]);
    first += box.extent[d] * strides[d];
    count -= box.extent[d] * strides[d];
    boxes.push_back(std::move(box));
  }
  return boxes;
}

Box intersection(const Box& one, const Box& other) {
  Box both = one;
  for (std::size_t d = 0; d < one.extent.size(); ++d) {
    both.offset[d] = std::max(one.offset[d], other.offset[d]);
    const std::int64_t end =
        std::min(one.offset[d] + one.extent[d], other.offset[d] + other.extent[d]);
    both.extent[d] = std::max<std::int64_t>(end - both.offset[d], 0);
  }
  return both;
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
