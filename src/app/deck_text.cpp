#include "app/deck_text.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "app/text.hpp"

namespace kindling::app {
namespace {

constexpr std::size_t largest_deck = std::size_t{16} << 20;
constexpr int deepest = 16;

std::string line_of(const std::string& source, std::string_view text, std::size_t offset) {
  return concat(
      source, ':',
      1 + std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(offset), '\n'));
}

void append_utf8(std::string& text, char32_t code) {
  const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  constexpr unsigned leads[] = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(leads[more] | code >> (6 * more));
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
}

std::string from_utf16(const std::string& path, const std::string& bytes, bool big_endian) {
  if (bytes.size() % 2 != 0)
    fail(path, "looks like UTF-16 but is cut short; save it again as UTF-8");
  const auto unit = [&](std::size_t at) -> char32_t {
    return static_cast<unsigned char>(bytes[at + (big_endian ? 0 : 1)]) << 8 |
           static_cast<unsigned char>(bytes[at + (big_endian ? 1 : 0)]);
  };
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if (code >> 10 == 0x36 && at + 2 < bytes.size() && unit(at + 2) >> 10 == 0x37) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit(at += 2) & 0x3ff));
    }
    append_utf8(text, code);
  }
  return text;
}

std::string decoded(const std::string& path, const std::string& bytes) {
  if (bytes.starts_with("\x89HDF"))
    fail(path, "is an HDF5 file, not a deck; try 'kindling inspect'");
  if (bytes.size() < 2) return bytes;
  if (bytes.starts_with("\xfe\xff") || bytes[0] == '\0') return from_utf16(path, bytes, true);
  if (bytes.starts_with("\xff\xfe") || bytes[1] == '\0') return from_utf16(path, bytes, false);
  return bytes;
}

/// Where the comment or string that starts at `at` ends.
std::size_t end_of_literal(const std::string& text, std::size_t at) {
  if (text[at] == '#') return std::min(text.find('\n', at), text.size());
  const char quote = text[at];
  const std::string fence(text.compare(at, 3, std::string(3, quote)) == 0 ? 3 : 1, quote);
  for (at += fence.size(); at < text.size() && text.compare(at, fence.size(), fence) != 0; ++at) {
    if (text[at] == '\n' && fence.size() == 1) return at;
    if (text[at] == '\\' && quote == '"') ++at;
  }
  at += fence.size();
  while (fence.size() == 3 && at < text.size() && text[at] == quote) ++at;
  return std::min(at, text.size());
}

/// Mends, outside strings and comments, what word processors and other languages put into TOML.
std::string tidied(const std::string& source, const std::string& text) {
  static const std::pair<std::string_view, std::string_view> mendable[] = {{"\xef\xbb\xbf", ""},
                                                                           {"\xc2\xa0", " "},
                                                                           {"\xe2\x80\x8b", ""},
                                                                           {"\xe2\x88\x92", "-"},
                                                                           {"\x1a", ""}};
  std::string tidy;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = std::string_view(text).substr(at);
    const auto* mend = std::find_if(std::begin(mendable), std::end(mendable),
                                    [&](const auto& pair) { return rest.starts_with(pair.first); });
    if (mend != std::end(mendable)) {
      tidy += mend->second;
      at += mend->first.size();
      continue;
    }
    if (rest.starts_with("“") || rest.starts_with("”") || rest.starts_with("‘") ||
        rest.starts_with("„")) {
      fail(line_of(source, text, at), "has a curly quote; TOML needs straight ones, \" or '");
    }
    const std::size_t end =
        rest[0] == '#' || rest[0] == '"' || rest[0] == '\'' ? end_of_literal(text, at) : at + 1;
    // Comments are dropped, so that their encoding does not matter.
    if (rest[0] != '#') tidy += rest.substr(0, end - at);
    at = end;
  }
  return tidy;
}

}  // namespace

std::string read_deck_text(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail(path, std::strerror(errno));
  if (std::filesystem::is_directory(path)) fail(path, "is a folder, not a deck");
  std::string bytes;
  for (char block[1 << 16]; file.read(block, sizeof block).gcount() > 0;) {
    bytes.append(block, file.gcount());
    if (bytes.size() > largest_deck)
      fail(path, "a deck may have ", largest_deck >> 20,
           " MiB at most; name ranges make it shorter");
  }
  const std::string raw = decoded(path, bytes);
  std::string text;
  for (std::size_t at = 0; at < raw.size(); ++at) {
    // Converting line ends twice leaves two returns before the line feed.
    const std::string_view rest = std::string_view(raw).substr(at);
    const bool before_line_feed = rest.starts_with("\r\n") || rest.starts_with("\r\r\n");
    if (!before_line_feed) text += raw[at] == '\r' ? '\n' : raw[at];
  }
  text = tidied(path, text);
  if (const auto at = find_invalid_utf8(text); at != std::string::npos) {
    fail(line_of(path, text, at),
         "is not UTF-8 or UTF-16, so its letters are ambiguous; save the deck as UTF-8");
  }
  return text;
}

void require_shallow(const std::string& source, const std::string& text) {
  int brackets = 0;
  int dots = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char letter = text[at];
    if (letter == '[' || letter == '{') ++brackets;
    if (letter == ']' || letter == '}') brackets = std::max(brackets - 1, 0);
    if (letter == '.') ++dots;
    if (letter == '\n' || letter == ',' || letter == '=') dots = 0;
    if (std::max(brackets, dots) > deepest)
      fail(line_of(source, text, at), "keys and brackets may nest ", deepest, " deep at most");
    at = letter == '#' || letter == '"' || letter == '\'' ? end_of_literal(text, at) : at + 1;
  }
}

}  // namespace kindling::app
