// What must be done to a deck before toml++ can take it.

#pragma once

#include <string>

namespace kindling::detail {

/// Drops comments, whose encoding then does not matter, and mends what editors and word processors
/// put outside strings: line ends, odd spaces, and the minus sign.
std::string tidied(const std::string& text);

/// toml++ limits the depth of brackets, but overflows its stack on a key of very many dots.
void require_short_keys(const std::string& source, const std::string& text);

/// "SOURCE:LINE" of a place in the text.
std::string line_of(const std::string& source, std::string_view text, std::size_t offset);

}  // namespace kindling::detail
