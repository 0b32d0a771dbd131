// Printing a recipe as its tensor.

#pragma once

#include <kindling/recipe/recipe.hpp>
#include <string>

namespace kindling::detail {

/// What the recipe's tensor would print as, making only the elements that are shown.
std::string print_recipe(const Recipe& recipe, bool requires_grad);

}  // namespace kindling::detail
