// What the operations that change a tensor need of the pointwise kernels.

#pragma once

#include "ops/promotion.hpp"

namespace kindling::detail {

enum class Update : std::uint8_t { add, sub, mul, div };

/// Writes the result into x, which is the first operand and has the result's dtype. Checks and
/// records nothing.
void update_directly(Update update, const Tensor& x, const Promoted& operands);

}  // namespace kindling::detail
