#pragma once

#include <string>

namespace kindling::app {

/// A deck file as UTF-8 with plain line ends, whichever way an editor saved it.
std::string read_deck_text(const std::string& path);

/// Refuses keys and brackets so deep that the TOML parser's recursion could overflow the stack.
void require_shallow(const std::string& source, const std::string& text);

}  // namespace kindling::app
