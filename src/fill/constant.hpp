// Filling memory with one value.

#pragma once

#include <kindling/backend/runtime.hpp>
#include <kindling/tensor/tensor.hpp>

#include "fill/rows.hpp"
#include "tensor/element.hpp"

namespace kindling::detail {

void fill_constant(Executor executor, const Memory& memory, RawElement value);

/// Zeroes a strided tensor that has just been allocated. New pages need only be touched.
void zero_new(const Tensor& tensor);

/// Writes 1 in each row of a matrix, in the column of that row's id.
void mark_ids(const RowDestination& to);

}  // namespace kindling::detail
