// Steps through TOML just far enough to tell strings and comments from the rest.

#include "deck/prelexer.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace kindling::detail {
namespace {

/// Where the comment, string or other byte that starts at `at` ends.
std::size_t end_of_token(const std::string& text, std::size_t at) {
  if (text[at] == '#') return std::min(text.find('\n', at), text.size());
  const char quote = text[at];
  if (quote != '"' && quote != '\'') return at + 1;
  const std::string fence(text.compare(at, 3, std::string(3, quote)) == 0 ? 3 : 1, quote);
  for (at += fence.size(); at < text.size() && text.compare(at, fence.size(), fence) != 0; ++at) {
    if (text[at] == '\n' && fence.size() == 1) return at;
    if (text[at] == '\\' && quote == '"') ++at;
  }
  at += fence.size();
  while (fence.size() == 3 && at < text.size() && text[at] == quote) ++at;
  return std::min(at, text.size());
}

std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  for (; !text.empty(); text.remove_prefix(1)) {
    // Converting line ends twice leaves two returns before the line feed.
    if (!text.starts_with("\r\n") && !text.starts_with("\r\r\n"))
      plain += text[0] == '\r' ? '\n' : text[0];
  }
  return plain;
}

}  // namespace

std::string line_of(const std::string& source, std::string_view text, std::size_t offset) {
  return concat(
      source, ':',
      1 + std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(offset), '\n'));
}

std::string tidied(const std::string& text) {
  static const std::pair<std::string_view, std::string_view> mendable[] = {
      {"\ufeff", ""}, {"\u00a0", " "}, {"\u200b", ""}, {"\u2212", "-"}, {"\x1a", ""}};
  const std::string lines = with_plain_line_ends(text);
  std::string tidy;
  for (std::size_t at = 0, end = 0; at < lines.size(); at = end) {
    const std::string_view rest = std::string_view(lines).substr(at);
    const auto* mend = std::ranges::find_if(
        mendable, [&](const auto& pair) { return rest.starts_with(pair.first); });
    const bool mends = mend != std::end(mendable);
    end = mends ? at + mend->first.size() : end_of_token(lines, at);
    if (rest[0] != '#') tidy += mends ? mend->second : rest.substr(0, end - at);
  }
  return tidy;
}

void require_short_keys(const std::string& source, const std::string& text) {
  constexpr int deepest = 16;
  int dots = 0;
  for (std::size_t at = 0; at < text.size(); at = end_of_token(text, at)) {
    if (text[at] == '\n' || text[at] == ',' || text[at] == '=') dots = 0;
    if (text[at] == '.' && ++dots > deepest)
      fail(line_of(source, text, at), "keys may nest ", deepest, " deep at most");
  }
}

}  // namespace kindling::detail
