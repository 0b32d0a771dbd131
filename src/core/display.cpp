// Formats numbers and tables, and has ICU decode and clean text.

#include "core/display.hpp"

#include <fmt/format.h>
#include <unicode/normalizer2.h>
#include <unicode/ucnv.h>
#include <unicode/uniset.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"

namespace kindling::detail {
namespace {

/// Stray bytes become U+FFFD.
icu::UnicodeString letters_of(std::string_view text) { return icu::UnicodeString::fromUTF8(text); }

std::string utf8_of(const icu::UnicodeString& letters) {
  std::string text;
  return letters.toUTF8String(text);
}

void check_icu(UErrorCode status) {
  if (U_FAILURE(status)) fail<SystemError>("ICU", u_errorName(status));
}

icu::UnicodeSet set_of(std::string_view pattern) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::UnicodeSet set(letters_of(pattern), status);
  check_icu(status);
  return set;
}

}  // namespace

std::optional<std::string> decoded_by_mark(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const char* encoding = ucnv_detectUnicodeSignature(
      bytes.data(), static_cast<std::int32_t>(bytes.size()), nullptr, &status);
  if (encoding == nullptr || encoding == std::string_view("UTF-8")) return std::string(bytes);
  const icu::LocalUConverterPointer decoder(ucnv_open(encoding, &status));
  ucnv_setToUCallBack(decoder.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  const icu::UnicodeString letters(bytes.data(), static_cast<std::int32_t>(bytes.size()),
                                   decoder.getAlias(), status);
  return U_SUCCESS(status) ? std::optional(utf8_of(letters)) : std::nullopt;
}

std::optional<std::size_t> find_invalid_utf8(std::string_view text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  for (std::ptrdiff_t at = 0; at < std::ssize(text);) {
    UChar32 letter = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro
    U8_NEXT(bytes, at, std::ssize(text), letter);
    if (letter < 0) return at - 1;
  }
  return std::nullopt;
}

bool is_composed(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* form = icu::Normalizer2::getNFCInstance(status);
  check_icu(status);
  return form->isNormalized(letters_of(text), status) != 0;
}

bool has_letter_of(std::string_view text, std::string_view set) {
  return set_of(set).containsSome(letters_of(text)) != 0;
}

std::size_t count_letters(std::string_view text) { return letters_of(text).countChar32(); }

std::string printable(std::string_view text) {
  // XML cannot hold U+FFFE and U+FFFF.
  static const icu::UnicodeSet unprintable = set_of(R"([[:Cc:]\ufffe\uffff])");
  icu::UnicodeString letters = letters_of(text);
  for (std::int32_t at = 0; at < letters.length(); ++at) {
    if (unprintable.contains(letters[at]) != 0) letters.setCharAt(at, u'\ufffd');
  }
  return utf8_of(letters);
}

std::string bytes_text(double bytes) {
  constexpr const char* units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < std::size(units); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 2, units[unit]);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string duration_text(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::min(std::ceil(seconds), 1e15));
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

std::string number_text(double value, int digits) { return fmt::format("{:.{}g}", value, digits); }

std::string table(const TableRows& rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c)
      widths[c] = std::max(widths[c], count_letters(row[c]));
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::string padding(widths[c] - count_letters(row[c]), ' ');
      text += (c == 0 ? "" : "  ") + (alignment[c] == 'r' ? padding + row[c] : row[c] + padding);
    }
    text.resize(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string xml_escaped(std::string_view text) { return markup_escaped(printable(text)); }

}  // namespace kindling::detail
