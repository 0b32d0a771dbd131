#pragma once

// Text for people and for other programs.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/fail.hpp"
#include "core/names.hpp"

namespace kindling::app {

using detail::concat;
using detail::fail;
using detail::in_quotes;

/// The offset of the first byte that is not UTF-8, or npos.
std::size_t find_invalid_utf8(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string> split(std::string_view text, std::string_view separators);

/// With control characters and stray bytes replaced, so that a name cannot steer a terminal.
std::string printable(std::string_view text);
std::string xml_escaped(std::string_view text);
/// A TOML basic string.
std::string toml_string(std::string_view text);

std::string bytes_text(double bytes);
std::string duration_text(double seconds);
std::string number_text(double value, int digits = 5);

/// Columns padded to their widest cell. `alignment` has an 'l' or 'r' for each.
std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment);

}  // namespace kindling::app
