// The one list of factories. The C++ functions, recipes, decks and subcommands all go through it.

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "recipe/factory.hpp"

namespace kindling::detail {

const std::vector<Factory>& factories();

/// The row for "zeros" or "zeros_like".
const Factory& factory_named(std::string_view function);

/// Every function's name, the `_like` forms included. They live as long as the program.
std::span<const std::string_view> function_names();

inline bool is_like(std::string_view function) { return function.ends_with("_like"); }

}  // namespace kindling::detail
