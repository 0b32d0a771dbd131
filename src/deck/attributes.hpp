// A tensor's attributes, from and to a TOML table.

#pragma once

#include "deck/toml_setting.hpp"
#include "job/description.hpp"

namespace kindling::detail {

/// From text such as { units = "m" }.
Attributes parse_attributes(const std::string& text);
/// The same from a parsed one.
Attributes attributes_in(const toml::table& table);
/// The inverse of parse_attributes.
std::string attributes_text(const Attributes& attributes);

}  // namespace kindling::detail
