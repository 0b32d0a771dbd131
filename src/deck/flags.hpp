// A command's flags as the tables of a deck.

#pragma once

#include "deck/command.hpp"
#include "deck/tables.hpp"

namespace kindling::detail {

/// A factory's subcommand is a deck of one tensor.
DeckTables deck_of_flags(const Command& command);

/// Lets --set, and the flags that have a key, override a deck.
void apply_job_flags(const Command& command, DeckTables& deck);

}  // namespace kindling::detail
