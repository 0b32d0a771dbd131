// Parsers for typed values, each of which throws what it expected.

#include "deck/typed_values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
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

/// Slurm's HOURS:MINUTES:SECONDS and DAYS-HOURS[:MINUTES[:SECONDS]].
std::optional<double> parse_clock(const std::string& text) {
  const auto parts = split(text, "-:");
  const bool has_days = text.find('-') != std::string::npos;
  if (parts.size() < 2 || parts.size() > (has_days ? 4U : 3U) ||
      !std::ranges::all_of(parts, is_digits) ||
      (has_days && text.rfind('-') != text.find_first_of("-:")))
    return std::nullopt;
  if (!has_days && parts.size() == 2) {
    throw Error(concat(in_quotes(text),
                       " could be hours and minutes, or minutes and seconds; write HH:MM:SS, or a "
                       "unit as in 55m"));
  }
  constexpr double units[] = {86400, 3600, 60, 1};
  double seconds = 0;
  for (std::size_t p = 0; p < parts.size(); ++p)
    seconds += parse_number<double>(parts[p]).value_or(INFINITY) * units[has_days ? p : p + 1];
  return seconds;
}

}  // namespace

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

std::int64_t parse_positive(const std::string& text) {
  const std::int64_t count = parse_integer(text);
  if (count < 1) throw Error(concat("expected 1 or more, got ", in_quotes(text)));
  return count;
}

std::uint64_t parse_digest(const std::string& text) {
  const std::string plain = plain_name(text);
  if (const auto digest = parse_hex(plain.substr(plain.starts_with("0x") ? 2 : 0))) return *digest;
  throw Error(concat("expected 16 hexadecimal digits in quotes, got ", in_quotes(text)));
}

std::int64_t parse_bytes(const std::string& text) {
  static const std::map<std::string, double> units = {
      {"", 1},       {"b", 1},       {"k", 0x1p10},   {"ki", 0x1p10},  {"kib", 0x1p10},
      {"kb", 1e3},   {"m", 0x1p20},  {"mi", 0x1p20},  {"mib", 0x1p20}, {"mb", 1e6},
      {"g", 0x1p30}, {"gi", 0x1p30}, {"gib", 0x1p30}, {"gb", 1e9}};
  const std::string plain = ungrouped(text);
  std::string_view rest = trimmed(plain);
  const auto quantity = take_quantity(rest);
  if (!quantity || !rest.empty() || !units.contains(quantity->second)) {
    throw Error(concat("expected a size such as 4MiB, got ", in_quotes(text)));
  }
  return static_cast<std::int64_t>(std::min(quantity->first * units.at(quantity->second), 0x1p62));
}

double parse_duration(const std::string& text) {
  static const std::map<std::string, double> units = {
      {"ms", 1e-3},   {"s", 1},    {"sec", 1},   {"second", 1},  {"m", 60},    {"min", 60},
      {"minute", 60}, {"h", 3600}, {"hr", 3600}, {"hour", 3600}, {"d", 86400}, {"day", 86400}};
  if (const auto seconds = parse_clock(text)) return *seconds;
  double seconds = 0;
  const std::string plain = ungrouped(text);
  std::string_view rest = trimmed(plain);
  do {
    auto quantity = take_quantity(rest);
    if (quantity && quantity->second.size() > 2 && quantity->second.ends_with('s'))
      quantity->second.pop_back();
    if (!quantity || !units.contains(quantity->second)) {
      throw Error(concat("expected a time with its unit, such as 90s, 55m, 1h30m or 01:30:00, got ",
                         in_quotes(text)));
    }
    seconds += quantity->first * units.at(quantity->second);
  } while (!rest.empty());
  return seconds;
}

}  // namespace kindling::detail
