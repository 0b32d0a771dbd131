// Gives each attribute the type of its TOML value.

#include "deck/attributes.hpp"

#include "base/names.hpp"
#include "base/unicode.hpp"
#include "deck/prelexer.hpp"

namespace kindling::detail {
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

Attributes parse_attributes(const std::string& text) {
  require_short_keys("attributes", text);
  toml::table parsed;
  std::string cause;
  try {
    parsed = toml::parse("value = " + text);
  } catch (const toml::parse_error& error) {
    cause = ": " + printable(error.description());
  }
  const toml::table* table = parsed["value"].as_table();
  if (table == nullptr || parsed.size() != 1)
    throw Error(
        concat("expected a table, such as { units = \"m\" }, got ", in_quotes(text), cause));
  return attributes_in(*table);
}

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
