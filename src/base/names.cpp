// Compares names as people type them, and suggests the nearest.

#include "base/names.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <vector>

#include "base/fail.hpp"

namespace kindling::detail {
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
  // The hyphens of a flag are no likeness.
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

std::string unknown_name(std::string_view what, std::string_view text,
                         std::span<const std::string_view> valid) {
  const std::string plain = plain_name(text.substr(0, longest_shown));
  std::string message = concat("unknown ", what, ' ', in_quotes(text));
  if (valid.empty()) return message;
  // Of two that are equally near, the longer wins: letters are dropped more often than added.
  const auto nearest = std::ranges::min(valid, {}, [&](std::string_view candidate) {
    const std::string meant = plain_name(candidate);
    return std::tuple(!is_near(plain, meant), edit_distance(plain, meant), -std::ssize(candidate));
  });
  message += is_near(plain, plain_name(nearest))
                 ? concat("; did you mean ", in_quotes(nearest), '?')
                 : ".";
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

}  // namespace kindling::detail
