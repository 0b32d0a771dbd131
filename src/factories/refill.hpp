// Putting a plan's values into a tensor that exists.

#pragma once

#include "recipe/plan.hpp"

namespace kindling::detail {

/// Binds a random plan to the generator, or else to the default one. On `meta` it takes nothing.
void bind_for(Device device, Plan& plan, const std::optional<Generator>& generator);

/// Gives the tensor the plan's values and, if they differ, its sizes. It has its dtype and layout.
void refill(const Tensor& tensor, Plan& plan, const std::optional<Generator>& generator);

}  // namespace kindling::detail
