// From a deck's file to its tables, whose values have not been read yet.

#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "deck/value.hpp"

namespace kindling::detail {

/// The deck that a file carries has its ranges expanded, and so may be far longer than a typed one.
inline constexpr std::string_view stored_deck_heading = "# Kindling deck, with defaults filled in";
inline constexpr std::size_t largest_stored_deck = std::size_t{1} << 30;

/// A deck file as UTF-8 with plain line ends, whichever way an editor saved it.
std::string read_deck_text(const std::string& path);

/// A deck's tables, before any value in them has been read.
struct DeckTables {
  RawTable top;
  RawTable io;
  RawTable hints{};
  std::vector<RawTable> tensors{};
  /// The keys from --set, by a tensor's name or by the name with ranges that makes it.
  std::map<std::string, RawTable> overrides{};
  /// Whether the deck was read from an output file. Its names then have no ranges, and its numbers
  /// no quotes.
  bool is_stored = false;
};

DeckTables parse_deck(const std::string& source, const std::string& text);

/// From a table, or from text such as { units = "m" }.
Attributes read_attributes(const RawValue& setting);

/// Applies one "key=value" of --set.
void apply_override(DeckTables& deck, const std::string& assignment);

}  // namespace kindling::detail
