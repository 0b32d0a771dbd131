// Splits text into sizes, and refuses what could as well be one number.

#include "deck/sizes.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "tensor/scalar_text.hpp"

namespace kindling::detail {
namespace {

bool is_among(std::string_view letters, char letter) {
  return letters.find(letter) != std::string_view::npos;
}

/// Puts together what the shell has split at spaces.
std::vector<std::string> rejoined(const std::vector<std::string>& words) {
  std::vector<std::string> lists;
  for (std::string word : words) {
    for (std::size_t at = 0; (at = word.find("×", at)) != std::string::npos;)
      word.replace(at, std::string_view("×").size(), "x");
    word = trimmed(word);
    const std::string_view before = lists.empty() ? std::string_view() : lists.back();
    const bool has_both = !before.empty() && !word.empty();
    if (has_both && (is_among("xX*,[(", before.back()) || is_among("xX*,])", word[0]))) {
      lists.back() += ' ' + word;
    } else if (has_both && is_among("[(", before[0]) && !is_among("])", before.back())) {
      lists.back() += ", " + word;
    } else if (is_digits(before) && word == "000") {
      throw Error(
          "a space before '000' could separate thousands or dimensions; write 1000 or 1_000, or 1 "
          "0");
    } else {
      lists.push_back(word);
    }
  }
  return lists;
}

/// Of digits joined by bare commas.
bool could_be_thousands(const std::vector<std::string>& groups, bool is_bracketed) {
  const auto is_three_digits = [](const std::string& group) {
    return group.size() == 3 && is_digits(group);
  };
  const auto later = std::span(groups).subspan(1);
  // Nobody pads a size with zeros.
  if (std::ranges::any_of(later, [&](const std::string& group) {
        return is_three_digits(group) && group[0] == '0';
      }))
    return true;
  const bool is_grouped =
      !later.empty() && groups[0].size() <= 3 && std::ranges::all_of(later, is_three_digits);
  // As a number, an image's 3,224,224 would be a coincidence.
  const bool repeats = std::ranges::adjacent_find(groups) != groups.end();
  return !is_bracketed && is_grouped && !repeats;
}

void refuse_ambiguous(const std::string& list, bool is_bracketed) {
  for (std::string run : split(list, "xX* ")) {
    if (run.ends_with(',')) run.pop_back();
    if (!could_be_thousands(split(run, ","), is_bracketed)) continue;
    throw Error(concat("in ", in_quotes(run), " a comma could separate thousands or dimensions; ",
                       "write a number as 1024 or 1_024, and dimensions as 1x24"));
  }
  for (const std::string& part : split(list, ",")) {
    const std::string plain = plain_name(part);
    if (plain.starts_with("0x") && plain.size() > 3 &&
        plain.find_first_not_of("0123456789abcdef", 2) == std::string::npos) {
      throw Error(concat(in_quotes(part), " could be hexadecimal or two dimensions; ",
                         "write a number in decimal, and dimensions as [0, 10]"));
    }
  }
}

std::vector<std::string> sizes_in(std::string list) {
  const bool is_bracketed = (list.starts_with('[') && list.ends_with(']')) ||
                            (list.starts_with('(') && list.ends_with(')'));
  if (is_bracketed) list = std::string(trimmed(list.substr(1, list.size() - 2)));
  if (list.ends_with(',')) list.pop_back();
  if (is_bracketed && list.empty()) return {};
  refuse_ambiguous(list, is_bracketed);
  return split(list, "xX*,");
}

}  // namespace

Shape parse_sizes(const std::vector<std::string>& words) {
  Shape sizes;
  for (const std::string& list : rejoined(words)) {
    for (const std::string& size : sizes_in(list)) {
      const bool groups_by_point =
          size.size() > 4 && size.size() <= 7 && size[0] != '0' && size.ends_with(".000");
      if (groups_by_point)
        throw Error(concat("in ", in_quotes(size),
                           " the point could separate thousands; write 1000, or 1"));
      sizes.push_back(parse_integer(size));
    }
  }
  if (sizes.size() > max_rank)
    throw Error(concat("expected at most ", max_rank, " dimensions, got ", sizes.size()));
  return sizes;
}

}  // namespace kindling::detail
