// Operands of a factory's subcommand that may have been meant as something else.

#pragma once

#include "deck/command.hpp"
#include "recipe/factory.hpp"

namespace kindling::detail {

/// Throws, with the likely meaning, for one that could be a flag's value or a parameter.
void refuse_ambiguous_operands(const Command& command, const Factory& factory);

}  // namespace kindling::detail
