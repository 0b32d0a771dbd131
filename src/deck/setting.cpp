// Looks up and reads the settings of a table.

#include "deck/setting.hpp"

#include "base/names.hpp"
#include "deck/sizes.hpp"

namespace kindling::detail {

const std::string& Setting::text() const {
  if (is_list) throw Error("expected one value, got a list");
  return items.at(0);
}

const Setting* Settings::find(const std::string& key) const {
  const auto found = by_key.find(key);
  return found == by_key.end() ? nullptr : &found->second;
}

void Settings::require_only(std::span<const std::string_view> valid) const {
  for (const auto& [key, setting] : by_key) {
    if (std::find(valid.begin(), valid.end(), key) == valid.end())
      fail(setting.where, unknown_name("key", key, valid));
  }
}

std::optional<std::string> Settings::text(const std::string& key) const {
  return read(key, [](const std::string& given) { return given; });
}

std::optional<Shape> Settings::shape(const std::string& key) const {
  const Setting* setting = find(key);
  if (setting == nullptr) return std::nullopt;
  return located(setting->where, [&] { return parse_sizes(setting->items); });
}

}  // namespace kindling::detail
