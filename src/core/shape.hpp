// Arithmetic on shapes and strides, by PyTorch's rules.

#pragma once

#include <cstdint>
#include <kindling/core/dtype.hpp>
#include <kindling/core/shape.hpp>
#include <optional>
#include <string_view>

#include "core/utility.hpp"

namespace kindling::detail {

/// The sizes must have passed checked_numel.
std::int64_t product(const Shape& sizes);
std::int64_t dot(const Shape& index, const Shape& strides);
/// The index of the element that is number `position` in row-major order.
Shape unravel(std::int64_t position, const Shape& sizes);

/// Throws for too many dimensions, a negative size or a count that overflows.
std::int64_t checked_numel(std::string_view function, const Shape& sizes);
/// As checked_numel, and throws if a stride or the bytes overflow.
std::int64_t checked_bytes(std::string_view function, const Shape& sizes, DType dtype);

/// Maps a dimension in [-rank, rank) to [0, rank).
std::int64_t wrap_dim(std::string_view function, std::int64_t dim, std::size_t rank);

Shape row_major_strides(const Shape& sizes);
Shape format_strides(std::string_view function, const Shape& sizes, MemoryFormat format);
/// Strides without gaps or overlap that keep the order of the given ones: preserve_format.
Shape preserved_strides(const Shape& sizes, const Shape& strides);
/// Strides without gaps for `sizes`, ordered as the strides of some other shape are.
Shape strides_in_order(const Shape& sizes, const Shape& strides);
/// Dimensions from the largest stride to the smallest.
Shape memory_order(const Shape& strides);

/// Whether both reach the same elements: strides of dimensions of size 1 do not matter.
bool same_addressing(const Shape& sizes, const Shape& first, const Shape& second);
bool is_dense(const Shape& sizes, const Shape& strides);
bool elements_overlap(const Shape& sizes, const Shape& strides);
/// Elements from the first to the last, gaps included.
std::int64_t span_of(const Shape& sizes, const Shape& strides);

Shape broadcast_sizes(std::string_view function, const Shape& first, const Shape& second);
/// Strides that repeat a tensor to `target`, to which its sizes must broadcast.
Shape broadcast_strides(const Shape& sizes, const Shape& strides, const Shape& target);
/// Strides that give the same elements the shape `target`, if any do.
std::optional<Shape> reshaped_strides(const Shape& sizes, const Shape& strides,
                                      const Shape& target);

}  // namespace kindling::detail
