// Converting consecutive elements in host memory.

#pragma once

#include <cstdint>
#include <kindling/tensor/dtype.hpp>

namespace kindling::detail {

/// What convert() gives for each element, in StandardFloatMode. The arrays must not overlap.
void convert_run(DType to_dtype, void* to, DType from_dtype, const void* from, std::int64_t count);

}  // namespace kindling::detail
