// Filling memory with one value.

#pragma once

#include "factories/source.hpp"

namespace kindling::detail {

std::unique_ptr<Source> constant_source(const Constant& constant);

void fill_constant(ExecSpace exec_space, const Memory& memory, RawElement value);

/// Zeroes a strided tensor that has just been allocated. New pages are zero already, and are only
/// touched.
void zero_new(const Tensor& tensor);

}  // namespace kindling::detail
