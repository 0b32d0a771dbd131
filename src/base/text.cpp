// Cutting text up, and 64-bit numbers in hexadecimal.

#include "base/text.hpp"

#include <algorithm>
#include <iomanip>

#include "base/fail.hpp"

namespace kindling::detail {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = text.find_first_of(separators, start);
    parts.emplace_back(trimmed(text.substr(start, end - start)));
  }
  return parts;
}

std::string markup_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    escaped += is_markup ? "&#" + std::to_string(letter) + ';' : std::string(1, letter);
  }
  return escaped;
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string ungrouped(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool groups = text[i] == '_' && i > 0 && is_digits(text.substr(i - 1, 1)) &&
                        is_digits(text.substr(i + 1, 1));
    if (!groups) plain += text[i];
  }
  return plain;
}

// FNV-1a.
std::uint64_t fingerprint(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

std::string hex_text(std::uint64_t value) {
  return concat(std::hex, std::setfill('0'), std::setw(16), value);
}

std::optional<std::uint64_t> parse_hex(std::string_view text) {
  std::uint64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, 16);
  return hex_text(value) == text ? std::optional(value) : std::nullopt;
}

}  // namespace kindling::detail
