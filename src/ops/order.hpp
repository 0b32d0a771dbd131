// The lesser and the greater of two tensors' elements.

#pragma once

#include <kindling/tensor/tensor.hpp>
#include <string_view>

namespace kindling::detail {

enum class Extreme : std::uint8_t { least, greatest };

/// NaN where either is. Unrecorded.
Tensor extreme_of(std::string_view function, Extreme which, const Tensor& a, const Tensor& b);

}  // namespace kindling::detail
