// Converts between TOML's values and text.

#include "deck/toml_setting.hpp"

#include <fmt/format.h>

#include <kindling/tensor/scalar.hpp>

namespace kindling::detail {
namespace {

std::string scalar_text(const std::string& where, const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return concat(integer->get());
  if (const auto* real = node.as_floating_point()) return concat(Scalar(real->get()));
  if (const auto* truth = node.as_boolean()) return concat(Scalar(truth->get()));
  fail(where, "expected a number, a string, true or false, got a TOML ", node.type());
}

}  // namespace

Setting setting_of(const std::string& where, const toml::node& node) {
  const auto* list = node.as_array();
  if (list == nullptr)
    return {where, {scalar_text(where, node)}, false, node.is_boolean(), false, node.is_string()};
  Setting setting{where, {}, true};
  for (const toml::node& item : *list) setting.items.push_back(scalar_text(where, item));
  return setting;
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

}  // namespace kindling::detail
