// What Kindling asks of ICU.

#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kindling::detail {

/// Text as UTF-8, from the encoding that its byte-order mark names, or nothing if it is not of that
/// encoding. Without a mark it is left as it is.
std::optional<std::string> decoded_by_mark(std::string_view bytes);

/// An offset within the first bytes that are not UTF-8.
std::optional<std::size_t> find_invalid_utf8(std::string_view text);

/// Whether the text is in normal form C.
bool is_composed(std::string_view text);
/// Whether the text has a letter of the set, which is written as in "[a-z]".
bool has_letter_of(std::string_view text, std::string_view set);
std::size_t count_letters(std::string_view text);

/// With control characters and stray bytes replaced, so that a name cannot steer a terminal.
std::string printable(std::string_view text);

}  // namespace kindling::detail
