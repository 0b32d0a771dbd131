#pragma once

#include <map>
#include <string>
#include <vector>

#include "app/field.hpp"

namespace kindling::app {

/// A deck's tables, before any value in them has been read.
struct RawDeck {
  Fields top;
  Fields io;
  std::map<std::string, Field> hints{};
  std::vector<Fields> tensors{};
  /// From --set, by a tensor's name or by the pattern that makes it.
  std::map<std::string, Fields> overrides{};
};

RawDeck parse_deck(const std::string& source, const std::string& text);

/// Applies one "key=value" of --set.
void apply_setting(RawDeck& deck, const std::string& setting);

}  // namespace kindling::app
