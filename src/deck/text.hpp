// From a deck's file to its text.

#pragma once

#include <string>
#include <string_view>

namespace kindling::detail {

/// The deck that a file carries has its ranges expanded, and so may be far longer than a typed one.
inline constexpr std::string_view stored_deck_heading = "# Kindling deck, with defaults filled in";
inline constexpr std::size_t largest_stored_deck = std::size_t{1} << 30;

/// A deck file as UTF-8 with plain line ends, whichever way an editor saved it.
std::string read_deck_text(const std::string& path);

}  // namespace kindling::detail
