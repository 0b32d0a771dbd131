// Reading and writing text: its parts, the names that people type, and numbers.

#pragma once

#include <charconv>
#include <cstdint>
#include <kindling/core/scalar.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kindling::detail {

std::string_view trimmed(std::string_view text);
/// The trimmed parts between any of the separators.
std::vector<std::string> split(std::string_view text, std::string_view separators);

/// Escapes the characters of printable text that have a meaning in XML.
std::string markup_escaped(std::string_view text);

bool is_digits(std::string_view text);
/// Removes the underscores that Python and TOML allow between digits.
std::string ungrouped(std::string_view text);

/// Parses the whole text as a number.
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

/// Drops what people vary when they type a name: letter case, spaces, '-' for '_', and "torch.".
std::string plain_name(std::string_view text);

/// "unknown WHAT 'TEXT'", then the nearest of `valid` and the whole list.
std::string unknown_name(std::string_view what, std::string_view text,
                         std::span<const std::string_view> valid);

/// The same without the list.
std::string unknown_name_briefly(std::string_view what, std::string_view text,
                                 std::span<const std::string_view> valid);

/// The place of `text` in `valid`, compared as plain names. Throws unknown_name if it has none.
std::size_t find_name(std::string_view what, std::string_view text,
                      std::span<const std::string_view> valid);

/// The text in quotes, shortened and with control characters escaped, for a message.
std::string in_quotes(std::string_view text);

/// Reads "true", "-3", "1e-3", "inf" or "1+2j". The inverse of printing a Scalar.
std::optional<Scalar> parse_scalar(std::string_view typed);

/// Reads "1024" or "1e9". For anything else it throws an error that says what was expected.
std::int64_t parse_integer(std::string_view text);

}  // namespace kindling::detail
