// Parameters that are tensors or recipes.

#pragma once

#include "recipe/plan.hpp"
#include "recipe/varying.hpp"

namespace kindling::detail {

/// The first device among a call's tensors that is not the host, or else the host, if it has any.
std::optional<Device> device_of_inputs(const Call& call);

/// The call with its tensors as recipes, for a result on that device or, without one, for a recipe.
/// They are copied if need be, or if `may_change`.
Call with_recipes(Call call, std::optional<Device> device, bool may_change);

/// That of the floating-point recipes among the arguments, or else the default.
DType dtype_of_inputs(const Arguments& arguments);

bool has_input(const Plan& plan);

/// Throws if it leaves the range. Of a large recipe, that is found only when the box is made.
Term checked_term(const Plan& plan, std::size_t place, double least, double greatest,
                  std::optional<DType> limited_by = {});

/// Gives the plan a source that applies its mean, at this place, and the deviation after it.
void scale_and_shift(Plan& plan, std::size_t place, Varying::Kind kind, DType standard_dtype,
                     std::unique_ptr<Source> standard);

}  // namespace kindling::detail
