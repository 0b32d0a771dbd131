// Process grids.

#pragma once

#include <kindling/core/shape.hpp>

namespace kindling::detail {

/// A process grid of `ranks` whose largest block of `sizes` is small, splitting early dimensions
/// first.
Shape balanced_grid(const Shape& sizes, std::int64_t ranks);

/// The grid of `ranks` whose cuts through `sizes` have the least area in all, of those that leave
/// no block empty. If there is none, the balanced one.
Shape least_surface_grid(const Shape& sizes, std::int64_t ranks);

/// Throws unless the grid's entries are positive and multiply to `ranks`.
void require_grid_of(std::string_view function, const Shape& grid, std::int64_t ranks);

/// The block of `sizes` that belongs to a rank of the grid. Blocks differ by one element at most.
Box block_of(const Shape& sizes, const Shape& grid, std::int64_t rank);

}  // namespace kindling::detail
