// Checking a box, and cutting it where it wraps.

#pragma once

#include <kindling/tensor/shape.hpp>
#include <string_view>

#include "base/function_ref.hpp"

namespace kindling::detail {

/// Throws unless the box has the rank of `sizes`, and leaves them only along periodic dimensions.
void check_box(std::string_view function, const Shape& sizes, const Box& box);

/// A part of a box that lies inside the tensor, and the index within the box at which it starts.
using PieceVisitor = FunctionRef<void(const Box& piece, const Shape& start_in_box)>;

/// Visits the pieces of a checked box that is not empty. Only a periodic one has more than one.
void for_each_piece(const Shape& sizes, const Box& box, PieceVisitor visit);

}  // namespace kindling::detail
