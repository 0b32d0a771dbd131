// A deck as tables of settings.

#pragma once

#include <map>
#include <string>
#include <vector>

#include "deck/setting.hpp"

namespace kindling::detail {

/// A deck's tables, before any value in them has been read.
struct DeckTables {
  Settings top;
  Settings io;
  std::map<std::string, Setting> hints{};
  std::vector<Settings> tensors{};
  /// From --set, by a tensor's name or by the pattern that makes it.
  std::map<std::string, Settings> overrides{};
  /// Whether a file carries it. Its names then have no ranges, and its numbers no quotes.
  bool is_stored = false;
};

DeckTables parse_deck(const std::string& source, const std::string& text);

/// Applies one "key=value" of --set.
void apply_override(DeckTables& deck, const std::string& assignment);

}  // namespace kindling::detail
