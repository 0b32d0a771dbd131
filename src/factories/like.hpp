// What a `_like` form takes from its input.

#pragma once

#include "recipe/plan.hpp"

namespace kindling::detail {

Plan make_plan_like(const Call& call, const Tensor& input, std::optional<DType> dtype,
                    std::optional<Layout> layout, std::optional<MemoryFormat> memory_format);

}  // namespace kindling::detail
