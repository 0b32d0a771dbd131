// Parsers for typed values, each of which throws what it expected.

#include "deck/typed_values.hpp"

#include <charconv>
#include <map>

#include "base/fail.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "tensor/scalar_text.hpp"

namespace kindling::detail {
namespace {

/// Takes a number and the unit after it off the front of the text.
std::optional<std::pair<double, std::string>> take_quantity(std::string_view& text) {
  double value = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (status != std::errc{} || !(value >= 0 && value < 0x1p62)) return std::nullopt;
  text.remove_prefix(end - text.data());
  const std::string unit(text.substr(0, text.find_first_of("0123456789")));
  text.remove_prefix(unit.size());
  return std::pair(value, plain_name(unit));
}

}  // namespace

std::vector<std::string> sizes_in(std::string text) {
  for (std::size_t at = 0; (at = text.find("×")) != std::string::npos;)
    text.replace(at, std::string_view("×").size(), "x");
  text = trimmed(text);
  const bool bracketed = text.size() >= 2 && ((text[0] == '[' && text.back() == ']') ||
                                              (text[0] == '(' && text.back() == ')'));
  if (bracketed) {
    text = trimmed(std::string_view(text).substr(1, text.size() - 2));
    if (text.ends_with(',')) text.pop_back();
    if (text.empty()) return {};
  }
  for (std::size_t at = 0; !bracketed && (at = text.find(',', at)) != std::string::npos; ++at) {
    if (std::min(text.find_first_not_of("0123456789", at + 1), text.size()) == at + 4) {
      throw Error(concat("in ", in_quotes(text),
                         " a comma could separate thousands or dimensions; write 1024, or 1x24"));
    }
  }
  if (text.starts_with("0x") && text.size() > 3 && text[2] == '0')
    throw Error(concat(in_quotes(text), " could be hexadecimal; write it in decimal"));
  return split(text, "xX*,");
}

bool parse_bool(const std::string& text) {
  const std::string plain = plain_name(text);
  if (plain == "true" || plain == "yes" || plain == "on" || plain == "1") return true;
  if (plain == "false" || plain == "no" || plain == "off" || plain == "0") return false;
  throw Error(concat("expected true or false, got ", in_quotes(text)));
}

std::optional<std::uint64_t> parse_seed(const std::string& text) {
  const std::string plain = plain_name(text);
  if (plain == "random") return std::nullopt;
  std::uint64_t seed = 0;
  if (plain.starts_with("0x")) {
    const auto [end, status] =
        std::from_chars(plain.data() + 2, plain.data() + plain.size(), seed, 16);
    if (status == std::errc{} && end == plain.data() + plain.size()) return seed;
  }
  const auto value = parse_scalar(text);
  if (value && std::holds_alternative<std::uint64_t>(value->value()))
    return value->to<std::uint64_t>();
  try {
    return static_cast<std::uint64_t>(parse_integer(text));
  } catch (const Error&) {
    throw Error(concat("expected a seed from 0 to 2^64 - 1, or \"random\", got ", in_quotes(text)));
  }
}

std::int64_t parse_bytes(const std::string& text) {
  static const std::map<std::string, double> units = {
      {"", 1},         {"b", 1},    {"k", 0x1p10}, {"kib", 0x1p10}, {"kb", 1e3}, {"m", 0x1p20},
      {"mib", 0x1p20}, {"mb", 1e6}, {"g", 0x1p30}, {"gib", 0x1p30}, {"gb", 1e9}};
  std::string_view rest = trimmed(text);
  const auto quantity = take_quantity(rest);
  if (!quantity || !rest.empty() || !units.contains(quantity->second)) {
    throw Error(concat("expected a size such as 4MiB, got ", in_quotes(text)));
  }
  return static_cast<std::int64_t>(std::min(quantity->first * units.at(quantity->second), 0x1p62));
}

double parse_duration(const std::string& text) {
  static const std::map<std::string, double> units = {
      {"ms", 1e-3}, {"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  double seconds = 0;
  std::string_view rest = trimmed(text);
  do {
    const auto quantity = take_quantity(rest);
    if (!quantity || !units.contains(quantity->second)) {
      throw Error(concat("expected a time with its unit, such as 90s, 55m or 1h30m, got ",
                         in_quotes(text)));
    }
    seconds += quantity->first * units.at(quantity->second);
  } while (!rest.empty());
  return seconds;
}

}  // namespace kindling::detail
