// Filling memory with one value.

#pragma once

#include <kindling/core/runtime.hpp>
#include <kindling/core/tensor.hpp>

#include "tensor/element.hpp"

namespace kindling::detail {

void fill_constant(Executor executor, const Memory& memory, RawElement value);

/// Zeroes a strided tensor that has just been allocated. New pages need only be touched.
void zero_new(const Tensor& tensor);

}  // namespace kindling::detail
