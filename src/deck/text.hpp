// From a deck's file to its text.

#pragma once

#include <string>

namespace kindling::detail {

/// A deck file as UTF-8 with plain line ends, whichever way an editor saved it.
std::string read_deck_text(const std::string& path);

}  // namespace kindling::detail
