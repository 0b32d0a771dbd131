// Numbers, tables and markup, as text for people to read.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kindling::detail {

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
