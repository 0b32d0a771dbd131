// Reading a recipe from JSON.

#pragma once

#include <kindling/recipe/recipe.hpp>

#include "recipe/factory.hpp"

namespace kindling::detail {

using FactoryFinder = const Factory& (*)(std::string_view name);

/// `strides`, if there are any, give it an order in memory, which the JSON need not record.
Recipe recipe_from_json(std::string_view text, FactoryFinder find_factory,
                        const Shape& strides = {});

/// Marks an exponential whose values cannot round to 0, as those of release 1.1.0 could.
inline constexpr const char* positive_key = "positive";
/// The recipe that release 1.1.0 made of the same call, to resume a job that it began.
Recipe without_corrections(const Recipe& recipe);

}  // namespace kindling::detail
