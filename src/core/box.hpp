// Checking boxes, and cutting them into smaller ones.

#pragma once

#include <kindling/core/shape.hpp>
#include <string_view>
#include <vector>

#include "core/utility.hpp"

namespace kindling::detail {

/// Throws unless the box has as many dimensions as `sizes`, and lies inside them along all that are
/// not periodic.
void check_box(std::string_view function, const Shape& sizes, const Box& box);

/// A part of a box that lies inside the tensor, and the index within the box at which it starts.
using PieceVisitor = FunctionRef<void(const Box& piece, const Shape& start_in_box)>;

/// Visits the pieces of a checked box that is not empty. Only a periodic one has more than one.
void for_each_piece(const Shape& sizes, const Box& box, PieceVisitor visit);

/// The largest box of at most `most` elements that takes whole trailing dimensions of `sizes` and
/// cuts the next one evenly.
Shape fitting_box(const Shape& sizes, std::int64_t most);

/// The same with the dimensions in the order of these strides.
Shape fitting_box(const Shape& sizes, const Shape& strides, std::int64_t most);

/// Gives an extent of at most `most` elements that cuts `sizes` evenly. The dimensions before the
/// last get about `thickness` elements each, and the last gets as many as that leaves.
Shape thick_box(const Shape& sizes, std::int64_t most, std::int64_t thickness = 32);

/// The boxes that make up `count` elements of `sizes` in row-major order, from number `first` on.
std::vector<Box> boxes_of_run(const Shape& sizes, std::int64_t first, std::int64_t count);

/// The elements that are in both boxes. If there are none, an extent is 0.
Box intersection(const Box& one, const Box& other);

/// A shape cut into numbered boxes of one extent. Those at the far edges may be smaller.
class Tiling {
 public:
  Tiling(const Shape& sizes, const Shape& extent);

  std::int64_t count() const;
  /// How many tiles lie along each dimension.
  const Shape& counts() const { return counts_; }
  Box tile(std::int64_t index) const;

 private:
  Shape sizes_;
  Shape extent_;
  Shape counts_;
};

}  // namespace kindling::detail
