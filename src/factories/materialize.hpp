#pragma once

// Materialising a box of a plan: the only way in which values are made.

#include "factories/plan.hpp"

namespace kindling::detail {

/// Throws unless the box has the rank of `sizes`, and leaves them only along periodic dimensions.
void check_box(std::string_view function, const Shape& sizes, const Box& box);

void require_matching_pool(std::string_view function, const Stream& stream, bool on_gpu);

/// The box must be valid, and the memory have its extent and the plan's dtype.
void materialize(Executor executor, const Memory& memory, const Plan& plan, const Box& box);

void fill_tensor(const Tensor& tensor, const Plan& plan, const Box& box);

}  // namespace kindling::detail
