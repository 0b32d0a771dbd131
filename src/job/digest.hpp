// The digest that docs/format.md specifies. Those of disjoint boxes add up to that of their union.

#pragma once

#include <kindling/core/tensor.hpp>

#include "core/dtype.hpp"

namespace kindling::detail {

inline constexpr const char* digest_kind = "kindling-weighted-sum-1";

/// Digests a box of a tensor of `sizes`. The box's values lie in row-major order in host memory.
std::uint64_t digest_box(const void* values, DType dtype, const Shape& sizes, const Box& box);

/// Digests `count` equal elements, in O(log count) time.
std::uint64_t digest_constant(RawElement value, DType dtype, std::int64_t count);

}  // namespace kindling::detail
