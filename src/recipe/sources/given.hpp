// A tensor's values as a recipe, so that it can be another's input.

#pragma once

#include "recipe/factory.hpp"

namespace kindling::detail {

/// Not in the catalog, since no deck or function makes one by itself.
const Factory& given_values();

/// It shares the strided tensor's memory, which must not change while the recipe is in use.
Recipe recipe_of(const Tensor& tensor);
/// The tensor of such a recipe, or else null.
const Tensor* given_tensor(const Recipe& recipe);

}  // namespace kindling::detail
