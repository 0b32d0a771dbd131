// Parses ranges such as {0..79}, and fills them in.

#include "deck/name_pattern.hpp"

#include <fmt/format.h>

#include "core/display.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace kindling::detail {
namespace {

bool is_number(std::string_view text) { return is_digits(text) && text.size() <= 15; }

int padded_width(const std::string& number) {
  return number[0] == '0' ? static_cast<int>(number.size()) : 0;
}

}  // namespace

NamePattern::NamePattern(const std::string& text) {
  constexpr std::size_t longest = 4096;
  if (text.size() > longest)
    throw Error(concat("expected at most ", longest, " bytes, got ", text.size()));
  std::size_t done = 0;
  for (std::size_t open = text.find('{'); open != std::string::npos;
       open = text.find('{', open + 1)) {
    const std::size_t close = text.find('}', open);
    const std::string inside = text.substr(open + 1, close - open - 1);
    const std::size_t dots = inside.find("..");
    const bool is_numeric = inside.find_first_not_of("0123456789.-:, ") == std::string::npos &&
                            !is_number(inside) && !inside.empty();
    if (inside.find('{') != std::string::npos || (dots == std::string::npos && !is_numeric))
      continue;  // just braces
    const std::string from(trimmed(inside.substr(0, dots)));
    const std::string to(dots == std::string::npos ? "" : trimmed(inside.substr(dots + 2)));
    if (close == std::string::npos || !is_number(from) || !is_number(to)) {
      throw Error(concat("expected a range such as {0..79}, got ",
                         in_quotes(text.substr(open, close - open + 1))));
    }
    const std::int64_t first = std::stoll(from);
    const std::int64_t last = std::stoll(to);
    ranges_.push_back({text.substr(done, open - done), first, last < first ? -1 : 1,
                       std::max(padded_width(from), padded_width(to))});
    counts_.push_back(std::abs(last - first) + 1);
    done = close + 1;
  }
  rest_ = text.substr(done);
}

NamePattern NamePattern::literal(std::string text) {
  NamePattern pattern("");
  pattern.rest_ = std::move(text);
  return pattern;
}

bool NamePattern::is_literal(const std::string& text) {
  try {
    return NamePattern(text).counts().empty();
  } catch (const Error&) {
    return false;
  }
}

std::string NamePattern::at(const Shape& places) const {
  std::string name;
  for (std::size_t r = 0; r < ranges_.size(); ++r) {
    const Range& range = ranges_[r];
    name +=
        fmt::format("{}{:0{}}", range.before, range.first + range.step * places[r], range.width);
  }
  return name + rest_;
}

std::string in_step(const std::string& text, const Shape& counts, const Shape& places) {
  const NamePattern pattern(text);
  const Shape& own = pattern.counts();
  if (own.size() > counts.size() || !std::equal(own.begin(), own.end(), counts.begin())) {
    throw Error(concat("its ranges have ", own, " numbers, but the name's have ", counts));
  }
  return pattern.at(places);
}

std::string input_in_step(const std::string& text, const Shape& counts, const Shape& places) {
  const std::size_t colon = text.find(":/");
  try {
    return in_step(text, counts, places);
  } catch (const Error&) {
    if (colon != std::string::npos && counts.empty()) return text;
    if (colon == std::string::npos || !path_exists(text.substr(0, colon))) throw;
    return text.substr(0, colon) + in_step(text.substr(colon), counts, places);
  }
}

}  // namespace kindling::detail
