// Printing values that need not be in a tensor.

#pragma once

#include <kindling/core/tensor.hpp>
#include <string>

#include "core/utility.hpp"

namespace kindling::detail {

using ElementReader = FunctionRef<Scalar(const Shape& index)>;

/// What PyTorch prints for a CPU tensor of these values. Reads only the elements that it shows.
std::string print_values(const Shape& sizes, DType dtype, ElementReader read,
                         bool requires_grad = false);

}  // namespace kindling::detail
