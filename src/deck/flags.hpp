// A command as any front end hands it over, and its flags as the tables of a deck.

#pragma once

#include <string>
#include <vector>

#include "deck/tables.hpp"
#include "deck/value.hpp"

namespace kindling::detail {

struct Command {
  /// "run", "verify", "inspect", "info" or a factory.
  std::string name;
  std::vector<std::string> operands{};
  /// By the flag's plain name: "--no-sync" is "no_sync".
  RawTable flags{};
  /// Each "key=value" of --set.
  std::vector<std::string> overrides{};

  /// For each operand, the plain name of the flag that stands just before it, or "".
  std::vector<std::string> flags_before{};

  bool has(const std::string& flag) const { return flags.find(flag) != nullptr; }
};

/// A factory's subcommand is a deck of one tensor.
DeckTables deck_of_flags(const Command& command);

/// Lets --set, and the flags that have a key, override a deck.
void apply_job_flags(const Command& command, DeckTables& deck);

}  // namespace kindling::detail
