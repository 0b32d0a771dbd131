// Splits text, looks up names, and reads and writes numbers.

#include "core/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <numeric>
#include <string>
#include <tuple>
#include <vector>

#include "core/error.hpp"
#include "core/float_mode.hpp"

namespace kindling {
namespace detail {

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

namespace {

constexpr std::size_t longest_shown = 120;

/// Counts a swap of neighbours as one edit, since that is the commonest slip in typing.
std::size_t edit_distance(std::string_view first, std::string_view second) {
  std::vector<std::size_t> row(second.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 0; i < first.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i + 1;
    for (std::size_t j = 0; j < second.size(); ++j) {
      row[j + 1] =
          std::min({above[j] + (first[i] == second[j] ? 0 : 1), above[j + 1] + 1, row[j] + 1});
      const bool swapped = i > 0 && j > 0 && first[i] == second[j - 1] && first[i - 1] == second[j];
      if (swapped) row[j + 1] = std::min(row[j + 1], two_above[j - 1] + 1);
    }
  }
  return row.back();
}

/// Whether someone who meant one could have typed the other.
bool is_near(std::string_view typed, std::string_view meant) {
  // The leading hyphens of two flags do not make them alike.
  while (typed.starts_with('_') && meant.starts_with('_')) {
    typed.remove_prefix(1);
    meant.remove_prefix(1);
  }
  const std::size_t edits = edit_distance(typed, meant);
  const std::size_t longer = std::max(typed.size(), meant.size());
  const bool is_cut_short = typed.size() >= 3 && meant.starts_with(typed);
  return is_cut_short || (edits < longer && edits <= std::max<std::size_t>(longer / 3, 1));
}

}  // namespace

std::string plain_name(std::string_view text) {
  std::string plain;
  for (const char letter : text) {
    if (letter >= 'A' && letter <= 'Z') {
      plain += static_cast<char>(letter - 'A' + 'a');
    } else if (letter != ' ' && letter != '\t') {
      plain += letter == '-' ? '_' : letter;
    }
  }
  return plain.starts_with("torch.") ? plain.substr(6) : plain;
}

std::string in_quotes(std::string_view text) {
  std::size_t length = std::min(text.size(), longest_shown);
  while (length < text.size() && (text[length] & 0xc0) == 0x80) ++length;  // a whole UTF-8 letter
  std::string shown = "'";
  for (const char letter : text.substr(0, length)) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < 0x20 || code == 0x7f) {
      shown += concat("\\x", std::hex, code >> 4, code & 15);
    } else {
      shown += letter;
    }
  }
  return shown + (length < text.size() ? "...'" : "'");
}

std::string unknown_name_briefly(std::string_view what, std::string_view text,
                                 std::span<const std::string_view> valid) {
  const std::string plain = plain_name(text.substr(0, longest_shown));
  std::string message = concat("unknown ", what, ' ', in_quotes(text));
  if (valid.empty()) return message;
  // Of two that are equally near, the longer wins: letters are dropped more often than added.
  const auto nearest = std::ranges::min(valid, {}, [&](std::string_view candidate) {
    const std::string meant = plain_name(candidate);
    return std::tuple(!is_near(plain, meant), edit_distance(plain, meant), -std::ssize(candidate));
  });
  return message + (is_near(plain, plain_name(nearest))
                        ? concat("; did you mean ", in_quotes(nearest), '?')
                        : ".");
}

std::string unknown_name(std::string_view what, std::string_view text,
                         std::span<const std::string_view> valid) {
  std::string message = unknown_name_briefly(what, text, valid);
  if (valid.size() > 48) return message;
  for (std::size_t i = 0; i < valid.size(); ++i) {
    message += concat(i == 0 ? " Valid: " : ", ", valid[i]);
  }
  return message;
}

std::size_t find_name(std::string_view what, std::string_view text,
                      std::span<const std::string_view> valid) {
  const std::string plain = plain_name(text);
  for (std::size_t i = 0; i < valid.size(); ++i) {
    if (plain_name(valid[i]) == plain) return i;
  }
  throw Error(unknown_name(what, text, valid));
}

namespace {

std::optional<Scalar> parse_complex(std::string_view without_j) {
  if (const auto imaginary = parse_number<double>(without_j)) {
    return std::complex<double>(0, *imaginary);
  }
  for (std::size_t split = 1; split < without_j.size(); ++split) {
    if (without_j[split] != '+' && without_j[split] != '-') continue;
    const auto real = parse_number<double>(without_j.substr(0, split));
    const auto imaginary = parse_number<double>(without_j.substr(split));
    if (real && imaginary) return std::complex<double>(*real, *imaginary);
  }
  return std::nullopt;
}

std::string shortest_text(double value) {
  if (std::isnan(value)) return "nan";
  char buffer[32];
  const std::string text(buffer, std::to_chars(buffer, std::end(buffer), value).ptr);
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

}  // namespace

std::optional<Scalar> parse_scalar(std::string_view typed) {
  const StandardFloatMode float_mode;
  if (typed.size() > 1000) return std::nullopt;
  const std::string text = ungrouped(trimmed(typed));
  const std::string plain = plain_name(text);
  if (plain == "true" || plain == "false") return plain == "true";
  if (const auto value = parse_number<std::int64_t>(text)) return *value;
  if (const auto value = parse_number<std::uint64_t>(text)) return *value;
  if (const auto value = parse_number<double>(text)) return *value;
  if (text.ends_with('j')) return parse_complex(text.substr(0, text.size() - 1));
  return std::nullopt;
}

std::int64_t parse_integer(std::string_view text) {
  const auto value = parse_scalar(text);
  if (!value || value->is_complex() || value->is_bool()) {
    throw Error("expected an integer, got " + in_quotes(text));
  }
  if (const auto* exact = std::get_if<std::int64_t>(&value->value())) return *exact;
  // People write large counts as 1e9. Beyond 2^53 only a long double holds the digits typed.
  long double real = value->to<double>();
  if (std::abs(real) >= 0x1p53)
    real = parse_number<long double>(ungrouped(trimmed(text))).value_or(real);
  if (real != std::floor(real)) throw Error("expected an integer, got " + in_quotes(text));
  if (std::abs(real) >= 0x1p63)
    throw Error("expected an integer between -2^63 and 2^63, got " + in_quotes(text));
  return static_cast<std::int64_t>(real);
}

}  // namespace detail

std::ostream& operator<<(std::ostream& out, const Scalar& scalar) {
  const detail::StandardFloatMode float_mode;
  if (scalar.is_bool()) return out << (scalar.to<bool>() ? "true" : "false");
  if (scalar.is_floating_point()) return out << detail::shortest_text(scalar.to<double>());
  if (const auto* value = std::get_if<std::complex<double>>(&scalar.value())) {
    const std::string imaginary = detail::shortest_text(value->imag());
    return out << detail::shortest_text(value->real()) << (imaginary[0] == '-' ? "" : "+")
               << imaginary << 'j';
  }
  if (const auto* value = std::get_if<std::int64_t>(&scalar.value())) {
    return out << std::to_string(*value);
  }
  return out << std::to_string(scalar.to<std::uint64_t>());
}

}  // namespace kindling
