// Checks a box, and cuts it where it wraps.

#include "tensor/box.hpp"

#include "base/fail.hpp"
#include "tensor/strides.hpp"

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

}  // namespace kindling::detail
