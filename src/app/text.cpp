#include "app/text.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace kindling::app {
namespace {

/// The length of the UTF-8 letter that starts the text, or 0 if none does.
std::size_t letter_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  char32_t code = lead & (0x7f >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  constexpr char32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  return code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : length;
}

std::size_t letters_in(const std::string& text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::size_t find_invalid_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t length = letter_length(text.substr(at));
    if (length == 0) return at;
    at += length;
  }
  return std::string_view::npos;
}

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

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view letter = text.substr(0, letter_length(text));
    const bool is_control =
        letter.empty() || letter < " " || (letter >= "\x7f" && letter < "\xc2\xa0");
    shown += is_control || letter == "\xef\xbf\xbe" || letter == "\xef\xbf\xbf" ? "\xef\xbf\xbd"
                                                                                : letter;
    text.remove_prefix(std::max<std::size_t>(letter.size(), 1));
  }
  return shown;
}

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    escaped += is_markup ? concat("&#", int{letter}, ';') : std::string(1, letter);
  }
  return escaped;
}

std::string toml_string(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < 0x20 || code == 0x7f) {
      literal += concat("\\u", std::hex, std::setw(4), std::setfill('0'), int{code});
      continue;
    }
    if (letter == '"' || letter == '\\') literal += '\\';
    literal += letter;
  }
  return literal + '"';
}

std::string bytes_text(double bytes) {
  constexpr const char* units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < std::size(units); ++unit) bytes /= 1024;
  return concat(std::fixed, std::setprecision(unit == 0 ? 0 : 2), bytes, ' ', units[unit]);
}

std::string duration_text(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::min(std::ceil(seconds), 1e15));
  if (whole < 60) return concat(whole, 's');
  if (whole < 3600)
    return concat(whole / 60, 'm', std::setw(2), std::setfill('0'), whole % 60, 's');
  return concat(whole / 3600, 'h', std::setw(2), std::setfill('0'), whole / 60 % 60, 'm');
}

std::string number_text(double value, int digits) {
  return concat(std::setprecision(digits), value);
}

std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c)
      widths[c] = std::max(widths[c], letters_in(row[c]));
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::string padding(widths[c] - letters_in(row[c]), ' ');
      text += (c == 0 ? "" : "  ") + (alignment[c] == 'r' ? padding + row[c] : row[c] + padding);
    }
    text.resize(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace kindling::app
