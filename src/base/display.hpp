// Numbers, tables and markup, as text for people to read.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kindling::detail {

/// "1.50 GiB".
std::string bytes_text(double bytes);
/// "1h05m".
std::string duration_text(double seconds);
std::string number_text(double value, int digits = 5);

using TableRows = std::vector<std::vector<std::string>>;
/// Columns padded to their widest cell. `alignment` has an 'l' or 'r' for each.
std::string table(const TableRows& rows, std::string_view alignment);

/// Safe as XML text, and inside an attribute's quotes.
std::string xml_escaped(std::string_view text);

}  // namespace kindling::detail
