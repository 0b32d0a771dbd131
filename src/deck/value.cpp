// Reads values: switches, seeds, digests, bytes, times, sizes and attributes.

#include "deck/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <kindling/core/scalar.hpp>
#include <map>

#include "core/display.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace kindling::detail {

RawValue::RawValue(std::string place, const std::string& word)
    : where(std::move(place)),
      node_(std::make_shared<toml::value<std::string>>(word)),
      is_word_(true) {}

RawValue::RawValue(std::string place, const std::vector<std::string>& words)
    : where(std::move(place)), is_word_(true) {
  auto list = std::make_shared<toml::array>();
  for (const std::string& word : words) list->push_back(word);
  node_ = std::move(list);
}

RawValue RawValue::item(std::size_t index) const {
  RawValue one = *this;
  one.node_ = {node_, node_->as_array()->get(index)};
  return one;
}

std::vector<RawValue> RawValue::items() const {
  if (!is_list()) return {*this};
  std::vector<RawValue> each;
  each.reserve(node_->as_array()->size());
  for (std::size_t i = 0; i < node_->as_array()->size(); ++i) each.push_back(item(i));
  return each;
}

std::optional<Scalar> RawValue::number() const {
  if (const auto* integer = node_->as_integer()) return integer->get();
  if (const auto* real = node_->as_floating_point()) return real->get();
  return std::nullopt;
}

std::string RawValue::text() const {
  if (const auto* text = node_->as_string()) return text->get();
  if (const auto* truth = node_->as_boolean()) return truth->get() ? "true" : "false";
  if (const auto value = number()) return concat(*value);
  if (is_list()) throw Error("expected one value, got a list");
  throw Error(concat("expected a number, a string, true or false, got a TOML ", node_->type()));
}

const RawValue* RawTable::find(const std::string& key) const {
  const auto found = by_key.find(key);
  return found == by_key.end() ? nullptr : &found->second;
}

void RawTable::require_only(std::span<const std::string_view> valid) const {
  for (const auto& [key, setting] : by_key) {
    if (std::find(valid.begin(), valid.end(), key) == valid.end())
      fail(setting.where, unknown_name("key", key, valid));
  }
}

std::optional<std::string> RawTable::text(const std::string& key) const {
  return read(key, [](const std::string& given) { return given; });
}

std::optional<Shape> RawTable::shape(const std::string& key) const {
  const RawValue* setting = find(key);
  if (setting == nullptr) return std::nullopt;
  return located(setting->where, [&] {
    std::vector<std::string> words;
    for (const RawValue& item : setting->items()) words.push_back(item.text());
    return parse_sizes(words);
  });
}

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

Device parse_device(const std::string& text) {
  // Kokkos chooses the GPU, and it has not started yet.
  if (text.find(':') != std::string::npos && plain_name(text) != "cpu:0") {
    throw Error(
        "name the device without a number: each rank takes a GPU by its place on the node, or by "
        "--kokkos-device-id");
  }
  return {text};
}

Method parse_method(const std::string& text) {
  return static_cast<Method>(
      find_name("method", plain_name(text) == "mpi_io" ? "mpiio" : text, method_names));
}

std::int64_t parse_files(const std::string& text) {
  if (plain_name(text) == "node") return hdf5::file_per_node;
  if (plain_name(text) == "rank") return hdf5::file_per_rank;
  if (text.find_first_of("0123456789") == std::string::npos)
    throw Error(concat("expected a number, node or rank, got ", in_quotes(text)));
  return parse_positive(text);
}

Kernels parse_kernels(const std::string& text) {
  return static_cast<Kernels>(find_name("kernels", text, kernels_names));
}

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

/// Whether groups of digits between commas could be one number with separators of thousands.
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
  // Equal neighbours, as in 3,224,224, are far more likely a shape than a number.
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

std::string toml_string(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (letter == '"' || letter == '\\') literal += '\\';
    literal +=
        code < 0x20 || code == 0x7f ? fmt::format("\\u{:04x}", code) : std::string(1, letter);
  }
  return literal + '"';
}

namespace {

template <class T>
std::optional<hdf5::Attribute> list_of(const toml::array& list) {
  std::vector<T> values;
  for (const toml::node& item : list) {
    const auto value = std::is_same_v<T, double> ? item.value<T>() : item.value_exact<T>();
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

hdf5::Attribute attribute_of(std::string_view name, const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return integer->get();
  if (const auto* real = node.as_floating_point()) return real->get();
  if (const auto* truth = node.as_boolean()) return truth->get();
  if (node.is_value()) return concat(toml::node_view(node));  // a date or a time
  if (const auto* list = node.as_array()) {
    for (const auto read : {list_of<std::int64_t>, list_of<double>, list_of<std::string>}) {
      if (const auto values = read(*list)) return *values;
    }
  }
  throw Error(concat("expected ", in_quotes(name),
                     " as text, a number, true or false, or a list of numbers or of text",
                     node.is_table() ? "; a name with a dot needs quotes" : ""));
}

template <class T>
std::string value_text(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return toml_string(value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return concat(Scalar(value));
  } else {
    std::string text;
    for (const auto& each : value) text += (text.empty() ? "" : ", ") + value_text(each);
    return '[' + text + ']';
  }
}

}  // namespace

Attributes attributes_in(const toml::table& table) {
  Attributes attributes;
  for (const auto& [name, node] : table)
    attributes[std::string(name.str())] = attribute_of(name.str(), node);
  check_attributes(attributes);
  return attributes;
}

std::string attributes_text(const Attributes& attributes) {
  std::string text;
  for (const auto& [name, attribute] : attributes) {
    text += concat(text.empty() ? "" : ", ", toml_string(name), " = ",
                   std::visit([](const auto& value) { return value_text(value); }, attribute));
  }
  return "{ " + text + " }";
}

}  // namespace kindling::detail
