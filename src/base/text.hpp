// Cutting text up, and reading and writing numbers in it.

#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kindling::detail {

std::string_view trimmed(std::string_view text);
/// The trimmed parts between any of the separators.
std::vector<std::string> split(std::string_view text, std::string_view separators);

/// Printable text with the letters that mean something to XML as references.
std::string markup_escaped(std::string_view text);

bool is_digits(std::string_view text);
/// Without the underscores that Python and TOML allow between digits.
std::string ungrouped(std::string_view text);

/// The number that is the whole of the text.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (status != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// A hash that, unlike std::hash, is the same in every build.
std::uint64_t fingerprint(std::string_view text);

/// Sixteen hexadecimal digits.
std::string hex_text(std::uint64_t value);
/// The inverse of hex_text.
std::optional<std::uint64_t> parse_hex(std::string_view text);

}  // namespace kindling::detail
