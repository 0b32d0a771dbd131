// Reads a deck file, and decodes it.

#include "deck/text.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/fail.hpp"
#include "base/unicode.hpp"
#include "deck/prelexer.hpp"

namespace kindling::detail {
namespace {

std::string bytes_in(const std::string& path) {
  constexpr std::size_t largest_typed_deck = std::size_t{16} << 20;
  std::ifstream file(path, std::ios::binary);
  if (!file) fail(path, std::strerror(errno));
  if (std::filesystem::is_directory(path)) fail(path, "is a folder, not a deck");
  std::string bytes;
  for (char block[1 << 16]; file.read(block, sizeof block).gcount() > 0;) {
    bytes.append(block, file.gcount());
    const bool is_stored = bytes.substr(0, 256).find(stored_deck_heading) != std::string::npos;
    const std::size_t largest = is_stored ? largest_stored_deck : largest_typed_deck;
    if (bytes.size() > largest)
      fail(path, "a deck may have ", largest >> 20, " MiB at most; name ranges make it shorter");
  }
  if (bytes.starts_with("\x89HDF"))
    fail(path, "is an HDF5 file, not a deck; try 'kindling inspect'");
  return bytes;
}

}  // namespace

std::string read_deck_text(const std::string& path) {
  const std::string bytes = bytes_in(path);
  const auto decoded = decoded_by_mark(bytes);
  if (!decoded)
    fail(path, "has a byte-order mark, but is damaged or cut short; save it again as UTF-8");
  if (decoded->find('\0') != std::string::npos)
    fail(path, "has null bytes, as UTF-16 without a byte-order mark does; save the deck as UTF-8");
  std::string text = tidied(*decoded);
  if (const auto at = find_invalid_utf8(text)) {
    fail(line_of(path, text, *at),
         "is not UTF-8 or UTF-16, so its letters are ambiguous; save the deck as UTF-8");
  }
  return text;
}

}  // namespace kindling::detail
