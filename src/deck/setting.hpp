// A value as a person gave it, in a deck or on the command line, and the ways to read one.

#pragma once

#include <kindling/tensor/shape.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/fail.hpp"

namespace kindling::detail {

struct Setting {
  /// "deck.toml:12", or the flag.
  std::string where;
  /// One value, or those of a list.
  std::vector<std::string> items;
  bool is_list = false;
  /// True for TOML's own `true` and `false`, as opposed to text that reads so.
  bool is_bool = false;
  bool is_override = false;
  /// True for a TOML string.
  bool is_quoted = false;

  /// Throws if it is a list.
  const std::string& text() const;
};

/// The settings of one table, by their plain names.
struct Settings {
  std::string where;
  std::map<std::string, Setting> by_key{};

  const Setting* find(const std::string& key) const;
  /// Names the nearest valid key if there is another.
  void require_only(std::span<const std::string_view> valid) const;

  /// parse(text) of the setting, if it is there.
  template <class Parser>
  auto read(const std::string& key, const Parser& parse) const
      -> std::optional<decltype(parse(std::string()))> {
    const Setting* setting = find(key);
    if (setting == nullptr) return std::nullopt;
    return located(setting->where, [&] { return parse(setting->text()); });
  }
  std::optional<std::string> text(const std::string& key) const;
  /// [8, 8], 8, "8x8" or [1e6, 64].
  std::optional<Shape> shape(const std::string& key) const;
};

}  // namespace kindling::detail
