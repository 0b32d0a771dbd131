// A TOML value as a Setting, and text as a TOML value.

#pragma once

#include <toml++/toml.h>

#include <string>

#include "deck/setting.hpp"

namespace kindling::detail {

Setting setting_of(const std::string& where, const toml::node& node);

/// A basic string.
std::string toml_string(std::string_view text);

}  // namespace kindling::detail
