// Text for people to read: numbers, tables, and Unicode.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kindling::detail {

/// Text as UTF-8, from the encoding that its byte-order mark names, or nothing if it is not of that
/// encoding. Without a mark it is left as it is.
std::optional<std::string> decoded_by_mark(std::string_view bytes);

/// Gives the offset of the first bytes that are not UTF-8, if there are any.
std::optional<std::size_t> find_invalid_utf8(std::string_view text);

/// Whether the text is in normal form C.
bool is_composed(std::string_view text);
/// Whether the text has a letter of the set, which is written as in "[a-z]".
bool has_letter_of(std::string_view text, std::string_view set);
std::size_t count_letters(std::string_view text);

/// Replaces control characters and stray bytes, so that a name cannot send commands to a terminal.
std::string printable(std::string_view text);

/// "1.50 GiB".
std::string bytes_text(double bytes);
inline std::string size_text(std::int64_t bytes) { return bytes_text(static_cast<double>(bytes)); }
/// "1 rank", "2 ranks".
std::string counted(std::int64_t count, std::string_view noun);
/// "1h05m".
std::string duration_text(double seconds);
std::string number_text(double value, int digits = 5);

using TableRows = std::vector<std::vector<std::string>>;
/// Columns padded to their widest cell. `alignment` has an 'l' or 'r' for each.
std::string table(const TableRows& rows, std::string_view alignment);

/// Any bytes, made safe as XML text and inside an attribute's quotes.
std::string xml_escaped(std::string_view text);

}  // namespace kindling::detail
