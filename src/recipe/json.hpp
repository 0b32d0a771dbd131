// Reading a recipe from JSON.

#pragma once

#include <kindling/factories/recipe.hpp>

#include "recipe/factory.hpp"

namespace kindling::detail {

using FactoryFinder = const Factory& (*)(std::string_view name);

Recipe recipe_from_json(std::string_view text, FactoryFinder find_factory);

}  // namespace kindling::detail
